import {
  canonicalJson,
  entryHashes,
  extendChainHash,
  inclusionProofIn,
  isCount,
  isHash,
  REVERT_CODES,
} from '@pawl/protocol';
import { mustHold, receiptEntry, rootOfLeaves, sha256, ZERO_HASH } from '@pawl/protocol';
import type { Block, Diff, Receipt } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import { Misbehaviour, quote } from '../../mirror/misbehaviour';
import type { ClaimedResult } from '../../rerun/claim';
import { ROOT_OF_NO_RECEIPTS } from '../contents';
import { diffJson } from '../parts';

/** No hash covers a reason, so a source could make it any length. */
const MAX_REASON_LENGTH = 1000;

/** A block with what its header vouches for. */
export interface SignedContents {
  readonly parent: Block | null;
  readonly block: Block;
  /** One for each transaction, or none if no app ran. */
  readonly claims: readonly ClaimedResult[];
  /** Each key's value as canonical JSON. */
  readonly diff: ReadonlyMap<string, string>;
  /** About what it takes as text. */
  readonly length: number;
}

/** Null unless the header shows that the block has neither receipts nor writes. */
export function bareContents(parent: Block | null, block: Block): SignedContents | null {
  const diff = new Map<string, string>();
  const isBare =
    block.receiptsRoot === ROOT_OF_NO_RECEIPTS && block.stateHash === stateHashAfter(parent, diffJson(diff));
  return isBare ? { parent, block, claims: [], diff, length: 0 } : null;
}

/** Throws unless the header vouches for what a source has given. */
export async function signedContents(
  parent: Block | null,
  block: Block,
  given: unknown,
  turns: Line,
): Promise<SignedContents> {
  const name = `block ${block.number}`;
  const { receipts, diff: values } = (given ?? {}) as { receipts?: Receipt[]; diff?: Diff };
  const count = block.receiptsRoot === ROOT_OF_NO_RECEIPTS ? 0 : block.end - block.start;
  mustHold(Array.isArray(receipts) && receipts.length === count, `it withholds receipts of ${name}`);
  mustHold(typeof values === 'object' && values !== null, `it withholds the diff of ${name}`);

  const claims: ClaimedResult[] = [];
  const leaves: Uint8Array[] = [];
  let length = 0;
  for await (const { start, end } of turns.slices(count)) {
    const some = receipts
      .slice(start, end)
      .map((receipt) => ({ receipt, receiptJson: receiptEntry(receipt) }));
    leaves.push(entryHashes(some.map(({ receiptJson }) => receiptJson)));
    for (const claim of some) length += (claims.push(claim), claim.receiptJson.length);
  }
  mustHold(
    rootOfLeaves(Buffer.concat(leaves)) === block.receiptsRoot,
    `its receipts are not those of ${name}`,
  );

  const diff = new Map(Object.entries(values).map(([key, value]) => [key, canonicalJson(value)]));
  const text = diffJson(diff);
  const hasSoundKeys = Object.keys(values).every((key) => key.isWellFormed());
  mustHold(
    hasSoundKeys && stateHashAfter(parent, text) === block.stateHash,
    `its diff is not that of ${name}`,
  );

  const contents = { parent, block, claims, diff, length: length + text.length };
  let logCount = 0;
  for (const [at, { receipt }] of claims.entries()) {
    if (receipt.index !== block.start + at) throw wrongReceipt(contents, at, 'a receipt with another index');
    const { reason } = receipt;
    mustHold(
      reason === null || (typeof reason === 'string' && reason.length <= MAX_REASON_LENGTH),
      `it gives transaction ${receipt.index} a malformed reason`,
    );
    if (!isWellFormed(receipt, logCount)) throw wrongReceipt(contents, at, 'a malformed receipt');
    logCount += receipt.logs.length;
  }
  return contents;
}

/** `what` ends the sentence "the operator gives the transaction". */
export function wrongReceipt({ block, claims }: SignedContents, at: number, what: string): Misbehaviour {
  const { receipt } = claims[at] as ClaimedResult;
  const hashes = inclusionProofIn(entryHashes(claims.map((claim) => claim.receiptJson)), at);
  const index = block.start + at;
  const finding = `the operator gives transaction ${index} in block ${block.number} ${what}`;
  return new Misbehaviour(finding, { kind: 'receipt', block, index, receipt, hashes });
}

/** Names only the fields that differ, since a receipt can be far longer than a status line. */
export function describeDifference(theirs: Receipt, ours: Receipt): string {
  const fields = (['code', 'output', 'gasUsed', 'logs', 'consumed', 'id'] as const).filter(
    (field) => canonicalJson(theirs[field]) !== canonicalJson(ours[field]),
  );
  const [claimed, own] = [theirs, ours].map((receipt) =>
    quote(JSON.stringify(Object.fromEntries(fields.map((field) => [field, receipt[field]])))),
  );
  return fields.length > 0 ? `the result ${claimed}, and the app gives ${own}` : 'a malformed receipt';
}

export function wrongDiff({ parent, block, diff }: SignedContents, difference: string): Misbehaviour {
  const exhibit = { kind: 'diff', parent, block, diff: JSON.parse(diffJson(diff)) as Diff } as const;
  return new Misbehaviour(`the operator's diff of block ${block.number} ${difference}`, exhibit);
}

function stateHashAfter(parent: Block | null, diffText: string): string {
  return extendChainHash(parent?.stateHash ?? ZERO_HASH, sha256(diffText));
}

/** All that the tables and their readers rely on. A schema would take longer than running the transaction. */
function isWellFormed(receipt: Receipt, firstLogIndex: number): boolean {
  const { id, outcome, code, output, gasUsed, logs, consumed } = receipt;
  const isOutcome =
    code === null ? outcome === 'succeeded' : outcome === 'reverted' && REVERT_CODES.includes(code);
  if (!isOutcome || !isHash(id) || output === undefined || !isCount(gasUsed)) return false;
  if (!Array.isArray(logs) || !Array.isArray(consumed)) return false;
  return (
    (logs as Partial<Receipt['logs']>).every(
      (log, at) => log?.logIndex === firstLogIndex + at && typeof log.topic === 'string' && 'data' in log,
    ) &&
    (consumed as Partial<Receipt['consumed']>).every(
      (each) =>
        typeof each?.chain === 'string' && isCount(each.block) && isCount(each.logIndex) && isHash(each.hash),
    )
  );
}
