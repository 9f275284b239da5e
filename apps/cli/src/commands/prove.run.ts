import { writeFile } from 'node:fs/promises';
import { connect, verifyReceiptProof, verifyStateProof, type Chain } from '@pawl/client';
import { isHash, mustHold, parseVerifierKey, PawlError } from '@pawl/protocol';
import { inclusionClaim, receiptClaim, stateClaim, type Claim } from '../claims';
import { asUsage, UsageError } from '../failure';
import { notice, printLine } from '../output';
import { reach } from '../reach';
import { pinned, readTrust } from '../trust';
import type { ProofKind, ProveFlags } from './prove';

interface Request {
  readonly chain: Chain;
  /** The same chain without the policy, which tells how far the node itself has come. */
  readonly unwitnessed: Chain;
  readonly verifierKey: string;
  readonly subject: string;
  readonly minBlock: number | undefined;
  readonly timeoutMs: number;
}

const PROVERS: Record<ProofKind, (request: Request) => Promise<{ text: string; claim: Claim }>> = {
  async state({ chain, unwitnessed, verifierKey, subject, minBlock, timeoutMs }) {
    const proof = await chain.proveState(subject, {
      minBlock: minBlock ?? (await newestBlock(unwitnessed)),
      timeoutMs,
    });
    return { text: asciiJson(proof), claim: stateClaim(verifyStateProof(proof, verifierKey), verifierKey) };
  },
  async receipt({ chain, verifierKey, subject, timeoutMs }) {
    const proof = await chain.proveReceipt(subject, { timeoutMs });
    return {
      text: asciiJson(proof),
      claim: receiptClaim(verifyReceiptProof(proof, verifierKey), verifierKey),
    };
  },
  async tx({ chain, unwitnessed, subject, timeoutMs }) {
    const deadline = performance.now() + timeoutMs;
    await unwitnessed.tx(subject, { wait: 'batched', timeoutMs });
    const proof = await chain.proof(subject, { timeoutMs: Math.max(0, deadline - performance.now()) });
    return { text: proof.text, claim: inclusionClaim(proof, subject) };
  },
};

export async function prove(kind: ProofKind, subject: string, flags: ProveFlags): Promise<void> {
  const { out, minBlock } = flags;
  if (kind !== 'state' && !isHash(subject))
    throw new UsageError('a transaction id is 64 lowercase hex digits, as `pawl submit` prints it');
  if (kind !== 'state' && minBlock !== undefined)
    throw new UsageError('--min-block is only for a proof of state');

  const connection = await reach(flags, await readTrust(flags));
  const unwitnessed = connect({ ...connection, policy: undefined });
  const { verifierKey: own } = await unwitnessed.info();
  if (!own) throw new PawlError('invalid', 'the node only follows this chain, and signs nothing of it');
  const verifierKey = connection.verifierKey ?? own;
  mustHold(
    parseVerifierKey(verifierKey).keyId === parseVerifierKey(own).keyId,
    `${flags.key === undefined ? "the policy's key" : '--key'} is not the key of this chain, which is ${own}`,
  );
  const chain = connect(pinned(connection, verifierKey));
  const { text, claim } = await PROVERS[kind]({
    chain,
    unwitnessed,
    verifierKey,
    subject,
    minBlock,
    timeoutMs: flags.timeout * 1000,
  });

  if (out === undefined) return void process.stdout.write(text);
  await asUsage(`cannot write ${out}`, () => writeFile(out, text));
  printLine(`wrote ${out}: ${claim.sentence}`);
  if (connection.verifierKey === undefined) notice(`Whoever checks it needs the chain's key: ${verifierKey}`);
}

/** The open block counts, so that the proof shows every write that `pawl state` has shown. */
async function newestBlock(chain: Chain): Promise<number> {
  return ((await chain.pendingBlock()) ?? (await chain.block('latest'))).number;
}

/** Plain ASCII is safe in a terminal, and survives a shell or a mail program that changes the encoding. */
function asciiJson(value: unknown): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(/[^\n -~]/g, escape)}\n`;
}
