import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallWitness } from '@pawl/node';
import {
  consistencyProof,
  entryHashes,
  formatAddCheckpoint,
  merkleRoot,
  signCheckpoint,
} from '@pawl/protocol';
import { verifierKeyOf, witnessKeyOf, type Signer } from '@pawl/protocol';
import { scratchDirectory } from './cleanup';
import { startTestNode, TEST_SIGNER, type TestNode, type TestNodeOptions } from './node';
import { nativeSigner } from './signer';

export const ORIGIN = 'log.example';
export const MAIN_KEY = verifierKeyOf(`${ORIGIN}/main`, TEST_SIGNER.publicKey);

export const witnessSigner = (n: number): Signer => nativeSigner(new Uint8Array(32).fill(n));
export const witnessKey = (n: number): string =>
  witnessKeyOf(`witness.example/w${n}`, witnessSigner(n).publicKey);

/** A request to extend a log of at most 256 entries. Two histories share only their first entry. */
export async function requestFor(
  oldSize: number,
  size: number,
  { history = 'a', origin = `${ORIGIN}/main`, signer = TEST_SIGNER } = {},
): Promise<string> {
  const entries = Array.from({ length: size }, (_, i) => (i === 0 ? 'first' : `${history} ${i}`));
  const note = signCheckpoint({ origin, size, root: merkleRoot(entries) }, signer);
  const needsProof = oldSize > 0 && oldSize < size;
  const proof = needsProof ? await consistencyProof(oldSize, size, async () => entryHashes(entries)) : [];
  return formatAddCheckpoint({ oldSize, proof, note });
}

/** A node in this process that is only witness number `n`, for the chain `main` of `TEST_SIGNER`. */
export async function startWitness(
  n: number,
  { config, ...options }: TestNodeOptions = {},
): Promise<TestNode> {
  const witness = { name: `witness.example/w${n}`, logs: [MAIN_KEY], ...config?.witness };
  return startTestNode({ witnessSigner: witnessSigner(n), ...options, config: { ...config, witness } });
}

/** Writes a policy that needs `threshold` of the witnesses with these numbers, and gives its path. */
export function policyFile(
  threshold: number,
  numbers: readonly number[],
  urlOf = (n: number) => `http://w${n}.test`,
): string {
  const file = join(scratchDirectory(), 'witnesses.txt');
  const lines = numbers.map((n) => `witness w${n} ${witnessKey(n)} ${urlOf(n)}`);
  const group = `group enough ${threshold} ${numbers.map((n) => `w${n}`).join(' ')}`;
  writeFileSync(file, [...lines, group, 'quorum enough', ''].join('\n'));
  return file;
}

export interface Network {
  readonly callWitness: CallWitness;
  /** By number, what answers in a witness's place. */
  readonly standIns: Map<number, (body: string) => ReturnType<CallWitness>>;
  readonly witnesses: readonly TestNode[];
  readonly down: (...numbers: number[]) => void;
}

/** Witnesses 1 to `count`, reached at the URLs of `policyFile` without a socket. */
export async function startNetwork(count: number): Promise<Network> {
  const witnesses = await Promise.all(Array.from({ length: count }, (_, i) => startWitness(i + 1)));
  const standIns: Network['standIns'] = new Map();
  return {
    witnesses,
    standIns,
    down: (...numbers) =>
      numbers.forEach((n) => standIns.set(n, () => Promise.reject(new Error('it is down')))),
    callWitness(url, body) {
      const n = Number(/^http:\/\/w(\d)\.test\/add-checkpoint$/.exec(url)?.[1]);
      return standIns.get(n)?.(body) ?? (witnesses[n - 1] as TestNode).node.addCheckpoint(body);
    },
  };
}

/** A node whose every transaction gets a batch and a block at once, and is finalized by the policy's quorum. */
export function startWitnessed(
  policy: string,
  options: TestNodeOptions,
  settings: object = {},
): Promise<TestNode> {
  const quick = { block: { maxTxs: 1 }, batch: { maxDelayMs: 0 } };
  const main = { ...quick, witnesses: { policy }, settlement: { kind: 'quorum' as const }, ...settings };
  return startTestNode({ ...options, config: { origin: ORIGIN, chains: { main }, ...options.config } });
}
