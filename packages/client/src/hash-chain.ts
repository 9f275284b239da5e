import {
  chainHashes,
  frameBody,
  fromHex,
  HASH_BYTES,
  hashFrames,
  mustHold,
  parseBase64,
} from '@pawl/protocol';
import {
  fromBase64,
  parseFrames,
  toHex,
  txId,
  VerificationError,
  type Frames,
  type Tx,
} from '@pawl/protocol';

/** A place in a chain: how many transactions lie before it, and their chain hash. */
export interface Position {
  readonly index: number;
  readonly chainHash: string;
}

/** A transaction's place in the order. */
export interface Link {
  readonly index: number;
  readonly id: string;
  readonly chainHash: string;
}

export interface HashedTx extends Link {
  readonly body: Uint8Array;
}

export interface Run<Item extends Link = HashedTx> {
  readonly txs: readonly Item[];
  readonly packedIds: Uint8Array;
  readonly end: Position;
}

/**
 * Checks that these transactions are what they say, and continue from `start`. That alone proves nothing: they
 * can be trusted once `end`, or a later position, matches a signed chain hash.
 */
export function hashRun(start: Position, claimed: readonly Tx[]): Run {
  mustHold(Array.isArray(claimed) && claimed.every(Boolean), 'the node sent malformed transactions');
  const txs = claimed.map(({ index, id, chainHash, body: encoded }: Tx, i): HashedTx => {
    const due = start.index + i;
    const body = parseBase64(encoded);
    if (index !== due) mustHold(false, `the node sent transaction ${index} where ${due} was due`);
    if (!body || txId(body) !== id) mustHold(false, `the body of transaction ${due} does not match its id`);
    return { index, id, chainHash, body };
  });
  const packedIds = fromHex(txs.map((tx) => tx.id).join(''));
  const hashes = chainHashes(start.chainHash, packedIds);
  const wrong = txs.findIndex((tx, i) => tx.chainHash !== hashes[i]);
  mustHold(wrong < 0, `transaction ${start.index + wrong} does not continue the chain hash`);
  const end = { index: start.index + txs.length, chainHash: hashes.at(-1) ?? start.chainHash };
  return { txs, packedIds, end };
}

/** The data of a stream's `packed` event. */
export interface PackedTxs {
  readonly start: number;
  readonly frames: string;
}

/** As `hashRun`, for bodies that come with no claims about them. */
export function hashPacked(start: Position, packed: PackedTxs): HashedTx[] {
  mustHold(
    packed.start === start.index,
    `the node sent transaction ${packed.start} where ${start.index} was due`,
  );
  const frames = framesOf(packed);
  const packedIds = hashFrames(frames);
  const ids = toHex(packedIds);
  return chainHashes(start.chainHash, packedIds).map((chainHash, i) => ({
    index: start.index + i,
    id: ids.slice(2 * HASH_BYTES * i, 2 * HASH_BYTES * (i + 1)),
    chainHash,
    body: frameBody(frames, i),
  }));
}

function framesOf({ frames }: PackedTxs): Frames {
  try {
    return parseFrames(fromBase64(frames));
  } catch {
    throw new VerificationError('the node sent malformed transactions');
  }
}
