import { signCheckpoint, verifyCheckpoint } from './checkpoint';
import { mustHold } from './errors';
import type { Signer, Verifier } from './keys';
import { EMPTY_ROOT } from './merkle/nodes';
import type { Batch } from './schemas/txs';
import { hashHeader, signHash, verifyHeader } from './signed-header';

export type BatchHeader = Omit<Batch, 'checkpoint'>;
export type BatchFields = Omit<Batch, 'hash' | 'signature' | 'checkpoint'>;

const FORMAT = { kind: 'batch', hashes: ['parent', 'chainHash', 'root'] } as const;

export function batchHash(origin: string, fields: BatchFields): string {
  return hashHeader(FORMAT, origin, fields);
}

export function signBatch(origin: string, fields: BatchFields, signer: Signer): Batch {
  const { number, start, end, timestamp, parent, chainHash, root } = fields;
  const hash = batchHash(origin, fields);
  const signature = signHash(hash, signer);
  const checkpoint = signCheckpoint({ origin, size: end, root }, signer);
  return { number, start, end, timestamp, parent, chainHash, root, hash, signature, checkpoint };
}

/** Throws unless this key signed the header, and it follows `parent`, if that is given. */
export function verifyBatchHeader(batch: BatchHeader, key: Verifier, parent?: BatchHeader): void {
  verifyHeader(FORMAT, batch, key, parent);
  mustHold(batch.number > 0 || batch.root === EMPTY_ROOT, 'batch 0 does not have the empty root');
}

/** Throws unless this key signed the batch and its checkpoint, and it follows `parent`, if that is given. */
export function verifyBatch(batch: Batch, key: Verifier, parent?: Batch): void {
  verifyBatchHeader(batch, key, parent);
  mustHold(typeof batch.checkpoint === 'string', `batch ${batch.number} has no checkpoint`);
  const { size, root } = verifyCheckpoint(batch.checkpoint, key);
  mustHold(
    size === batch.end && root === batch.root,
    `batch ${batch.number} carries another tree's checkpoint`,
  );
}

/** A binary search, since ends and timestamps never fall. `holds` must be true of `latest`, and of every batch after the first that it is true of. */
export async function firstBatchWhere(
  holds: (batch: Batch) => boolean,
  latest: Batch,
  read: (number: number) => Promise<Batch>,
): Promise<Batch> {
  let found = latest;
  for (let low = 0; low < found.number;) {
    const middle = await read(Math.floor((low + found.number) / 2));
    if (holds(middle)) found = middle;
    else low = middle.number + 1;
  }
  return found;
}
