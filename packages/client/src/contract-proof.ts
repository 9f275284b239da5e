// Turns a state proof into the arguments of the settlement contract's `verifyState`.
import {
  canonicalJson,
  checkStateProof,
  encodeBlockLogEntry,
  leafHash,
  PawlError,
  toHex,
  toUtf8,
} from '@pawl/protocol';
import {
  VerificationError,
  verifyInclusion,
  ZERO_HASH,
  type StateProof,
  type TreeHead,
} from '@pawl/protocol';
import { patienceOf, untilReady } from './not-yet';
import type { ProveOptions } from './options';
import type { Session } from './session';
import { mustMeetPolicy } from './trust';

type Hex = `0x${string}`;

/** Two functions of the settlement contract, called through any Ethereum library. */
export interface SettlementReader {
  size(): Promise<bigint | number>;
  rootAt(size: bigint): Promise<string>;
}

/** The three arguments of `verifyState`, in the types that Ethereum libraries take. */
export interface ContractProof {
  readonly key: Hex;
  readonly value: Hex;
  readonly proof: {
    readonly siblings: readonly Hex[];
    readonly blockNumber: bigint;
    readonly entry: Hex;
    readonly logSize: bigint;
    readonly logHashes: readonly Hex[];
  };
}

const prefixed = (hex: string): Hex => `0x${hex}`;

/** On a busy chain the contract never reaches the newest root. So the state proof stays, and only its way into the log is new. */
export async function proofForContract(
  session: Session,
  proof: StateProof,
  contract: SettlementReader,
  options: ProveOptions,
): Promise<ContractProof> {
  const { signal } = options;
  checkStateProof(proof, await session.key(signal));
  mustMeetPolicy(proof.logProof, session.policy);
  const { key, value, block } = proof;
  if (value === null)
    throw new PawlError('invalid', 'the key has no value, and the contract checks only values');

  const entry = encodeBlockLogEntry(proof);
  const { posted, hashes } = await untilReady(session, patienceOf(options), async () => {
    const posted = await postCovering(contract, block);
    const inclusion = await session.get(
      'getBlockLogInclusionProof',
      { index: block, size: posted.size },
      signal,
    );
    return { posted, hashes: inclusion.hashes };
  });
  try {
    verifyInclusion(leafHash(entry), block, posted, hashes);
  } catch (cause) {
    const detail = (cause as Error).message;
    throw new VerificationError(`the contract's root is not that of this chain's block log: ${detail}`, {
      cause,
    });
  }
  return {
    key: prefixed(toHex(toUtf8(key))),
    value: prefixed(toHex(toUtf8(canonicalJson(value)))),
    proof: {
      siblings: proof.siblings.map(prefixed),
      blockNumber: BigInt(block),
      entry: prefixed(toHex(entry)),
      logSize: BigInt(posted.size),
      logHashes: hashes.map(prefixed),
    },
  };
}

async function postCovering(contract: SettlementReader, block: number): Promise<TreeHead> {
  const size = Number(await contract.size());
  // A reorg between the two calls can take the post away, and then its root reads as zeros.
  const root =
    size > block ? (await contract.rootAt(BigInt(size))).replace(/^0x/, '').toLowerCase() : ZERO_HASH;
  if (root === ZERO_HASH) throw new PawlError('not_yet', `the contract does not cover block ${block} yet`);
  return { size, root };
}
