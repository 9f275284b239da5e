// What a mirror keeps when it catches an operator. docs/formats.md describes the file.
import { verifyBatch } from './batch';
import { nextStateHash, receiptEntry, verifyBlock } from './block';
import { blockLogKey, decodeBlockLogEntry, type BlockLogEntry } from './block-log';
import { parseCheckpoint, verifyCheckpoint } from './checkpoint';
import { fromHex, isCount, isHash } from './encoding';
import { mustHold, VerificationError } from './errors';
import { extendChainHash, ZERO_HASH } from './ids';
import type { Verifier } from './keys';
import { appendIds, appendLeaves, rootOf, type Frontier } from './merkle/frontier';
import { entryHashes, leafHash } from './merkle/nodes';
import { peaksOf } from './merkle/paths';
import { verifyConsistency, verifyInclusion } from './merkle/verify';
import type { Block, Diff, Receipt } from './schemas/blocks';
import type { Batch } from './schemas/txs';
import { verifyTlogProof } from './tlog-proof';

export const EVIDENCE_FORMAT = 'pawl evidence v1';

/** Entries of the block log, in hex, that follow a frontier. `hashes` lead from the last of them to the checkpoint. */
export interface LoggedEntries {
  readonly frontier: Frontier;
  readonly entries: readonly string[];
  readonly hashes: readonly string[];
  readonly checkpoint: string;
}

/** The fields of each kind of exhibit. */
interface Exhibits {
  readonly batches: { readonly first: Batch; readonly second: Batch };
  readonly blocks: { readonly first: Block; readonly second: Block };
  /** `hashes` show that `larger` begins with a tree of the smaller one's size whose root is `prefixRoot`. */
  readonly checkpoints: {
    readonly smaller: string;
    readonly larger: string;
    readonly prefixRoot: string;
    readonly hashes: readonly string[];
  };
  /** `ids` are all those of the batch, and `frontier` is its parent's tree. */
  readonly tree: {
    readonly parent: Batch;
    readonly batch: Batch;
    readonly frontier: Frontier;
    readonly ids: string;
  };
  /** `ids` lead from the true chain hash at the header's end to that of the batch. */
  readonly order: {
    readonly header: Block | Batch;
    readonly batch: Batch;
    readonly chainHash: string;
    readonly ids: string;
  };
  readonly duplicate: { readonly id: string; readonly first: string; readonly second: string };
  readonly entry: { readonly block: Block; readonly logged: LoggedEntries };
  /** `index` is the transaction in whose place the block has the receipt. */
  readonly receipt: {
    readonly block: Block;
    readonly index: number;
    readonly receipt: Receipt;
    readonly hashes: readonly string[];
  };
  readonly diff: { readonly parent: Block | null; readonly block: Block; readonly diff: Diff };
  readonly root: { readonly logged: LoggedEntries };
}

/** What the operator has signed. */
export type Exhibit = { [Kind in keyof Exhibits]: { readonly kind: Kind } & Exhibits[Kind] }[keyof Exhibits];

export interface Evidence {
  readonly format: typeof EVIDENCE_FORMAT;
  readonly verifierKey: string;
  /** The mirror's own words, which nothing vouches for. */
  readonly finding: string;
  readonly exhibit: Exhibit;
}

export interface Confirmed {
  /** True if the signatures alone show a fault. Otherwise they show who gave a result, and only a run shows it wrong. */
  readonly isProof: boolean;
  /** What the key has signed, as the object of a sentence. */
  readonly signed: string;
}

const proof = (signed: string): Confirmed => ({ isProof: true, signed });
const result = (signed: string): Confirmed => ({ isProof: false, signed });
const NO_CONFLICT = 'what it holds is signed, and can all be part of one history';

const CHECKS: { readonly [Kind in keyof Exhibits]: (exhibit: Exhibits[Kind], key: Verifier) => Confirmed } = {
  batches: ({ first, second }, key) => conflict('batch', verifyBatch, first, second, key),
  blocks: ({ first, second }, key) => conflict('block', verifyBlock, first, second, key),
  checkpoints({ smaller, larger, prefixRoot, hashes }, chainKey) {
    const key = parseCheckpoint(smaller).origin === chainKey.origin ? chainKey : blockLogKey(chainKey);
    const [older, newer] = [verifyCheckpoint(smaller, key), verifyCheckpoint(larger, key)];
    verifyConsistency({ size: older.size, root: prefixRoot }, newer, hashes);
    mustHold(prefixRoot !== older.root, NO_CONFLICT);
    return proof(
      `two histories: checkpoints of ${key.origin} that differ in their first ${older.size} entries`,
    );
  },
  tree({ parent, batch, frontier, ids }, key) {
    verifyBatch(parent, key);
    verifyBatch(batch, key, parent);
    mustBeWhole(frontier);
    mustHold(
      frontier.size === parent.end && rootOf(frontier) === parent.root,
      "the frontier is not the parent's",
    );
    mustLead(parent, ids, batch);
    mustHold(rootOf(appendIds(frontier, fromHex(ids)).frontier) !== batch.root, NO_CONFLICT);
    return proof(`batch ${batch.number}, whose root and chain hash are of different transactions`);
  },
  order({ header, batch, chainHash, ids }, key) {
    if ('root' in header) verifyBatch(header, key);
    else verifyBlock(header, key);
    verifyBatch(batch, key);
    mustLead({ end: header.end, chainHash }, ids, batch);
    mustHold(chainHash !== header.chainHash, NO_CONFLICT);
    const name = `${'root' in header ? 'batch' : 'block'} ${header.number}`;
    return proof(`two histories: ${name} and batch ${batch.number} are of different transactions`);
  },
  duplicate({ id, first, second }, key) {
    mustHold(isHash(id), 'the id is not a hash');
    const [a, b] = [first, second].map((text) => verifyTlogProof(text, id, key).index);
    mustHold(a !== b, NO_CONFLICT);
    return proof(`one transaction in two places, at the indexes ${a} and ${b}`);
  },
  entry({ block, logged }, key) {
    verifyBlock(block, key);
    const { blockHash } = firstEntry(logged, key);
    mustHold(logged.frontier.size === block.number && blockHash !== block.hash, NO_CONFLICT);
    return proof(`two histories: block ${block.number}, and a block log that has another block in its place`);
  },
  receipt({ block, index, receipt, hashes }, key) {
    verifyBlock(block, key);
    mustHold(isCount(index), 'the index is not a whole number');
    const tree = { size: block.end - block.start, root: block.receiptsRoot };
    verifyInclusion(leafHash(receiptEntry(receipt)), index - block.start, tree, hashes);
    if (receipt.index !== index)
      return proof(`block ${block.number}, whose receipt for transaction ${index} has another index`);
    return result(`this receipt for transaction ${index}, in block ${block.number}`);
  },
  diff({ parent, block, diff }, key) {
    if (parent) verifyBlock(parent, key);
    verifyBlock(block, key, parent ?? undefined);
    mustHold(
      nextStateHash(parent?.stateHash ?? ZERO_HASH, diff) === block.stateHash,
      `the diff is not that of block ${block.number}`,
    );
    return result(`this diff for block ${block.number}`);
  },
  root({ logged }, key) {
    const { stateRoot } = firstEntry(logged, key);
    mustHold(stateRoot !== null, 'the entry has no state root');
    return result(`the state root ${stateRoot} for block ${logged.frontier.size}`);
  },
};

/** Takes any JSON. Throws unless the chain's key has signed what the evidence holds. */
export function checkEvidence(evidence: Evidence, key: Verifier): Confirmed {
  try {
    mustHold(evidence.format === EVIDENCE_FORMAT, `its format is not "${EVIDENCE_FORMAT}"`);
    const { exhibit } = evidence;
    mustHold(Object.hasOwn(CHECKS, exhibit.kind), 'its exhibit is of no known kind');
    return CHECKS[exhibit.kind](exhibit as never, key);
  } catch (cause) {
    if (cause instanceof VerificationError) throw cause;
    throw new VerificationError(`the evidence is malformed: ${(cause as Error).message}`, { cause });
  }
}

function conflict<Header extends Batch | Block>(
  noun: string,
  verify: (header: Header, key: Verifier, parent?: Header) => void,
  first: Header,
  second: Header,
  key: Verifier,
): Confirmed {
  verify(first, key);
  verify(second, key);
  if (first.number === second.number && first.hash !== second.hash)
    return proof(`two histories: two different versions of ${noun} ${first.number}`);
  mustHold(second.number === first.number + 1, NO_CONFLICT);
  try {
    verify(second, key, first);
  } catch (error) {
    return proof(`two histories: ${(error as Error).message}`);
  }
  throw new VerificationError(NO_CONFLICT);
}

/** With too few hashes, an honest tree's root could pass for its frontier, and grow into a root that was never signed. */
function mustBeWhole({ size, hashes }: Frontier): void {
  mustHold(
    isCount(size) && hashes.length === peaksOf({ start: 0, end: size }).length && hashes.every(isHash),
    'the frontier does not fit its size',
  );
}

function mustLead(from: Pick<Batch, 'end' | 'chainHash'>, ids: string, to: Batch): void {
  mustHold(
    isHash(from.chainHash) &&
      ids.length === (to.end - from.end) * ZERO_HASH.length &&
      extendChainHash(from.chainHash, fromHex(ids)) === to.chainHash,
    `the ids do not lead to the chain hash of batch ${to.number}`,
  );
}

function firstEntry({ frontier, entries, hashes, checkpoint }: LoggedEntries, key: Verifier): BlockLogEntry {
  mustBeWhole(frontier);
  const bytes = entries.map(fromHex);
  const grown = appendLeaves(frontier, entryHashes(bytes)).frontier;
  verifyConsistency(
    { size: grown.size, root: rootOf(grown) },
    verifyCheckpoint(checkpoint, blockLogKey(key)),
    hashes,
  );
  return decodeBlockLogEntry(bytes[0] ?? new Uint8Array());
}
