import type { Write } from '../store';
import { Cursor, varint } from './coding';
import { beginsRecord, BLOCK_BYTES, endOf, endsRecord, HEADER_BYTES, isIntact } from './fragments';

/** A sequence number and a count. Each write of a batch uses up one sequence number. */
export const BATCH_HEADER_BYTES = 12;
export const COUNT_AT = 8;
const Operation = { delete: 0, put: 1, deleteRange: 15 };

/** The writes of every commit in a write-ahead log that is whole, including those that follow damage. */
export function* writesInLog(log: Buffer): Generator<Write, void> {
  for (const batch of recordsIn(log)) yield* writesIn(batch) ?? [];
}

/** Null unless it holds just what it counts. Checksums cover fragments, so a lost block can join two commits. */
function writesIn(batch: Buffer): Write[] | null {
  const cursor = new Cursor(batch, BATCH_HEADER_BYTES);
  const writes: Write[] = [];
  try {
    for (let left = batch.readUInt32LE(COUNT_AT); left > 0; left--) {
      const operation = cursor.varint();
      if (operation === Operation.put) writes.push({ kind: 'put', key: cursor.take(), value: cursor.take() });
      else if (operation === Operation.delete) writes.push({ kind: 'delete', key: cursor.take() });
      else if (operation === Operation.deleteRange)
        writes.push({ kind: 'deleteRange', start: cursor.take(), end: cursor.take() });
      else return null; // Pawl writes no other.
    }
  } catch {
    return null; // It was cut short.
  }
  return cursor.at === batch.length ? writes : null;
}

/** The record that RocksDB logs for these writes. */
export function batchOf(sequence: number, writes: readonly Write[]): Buffer {
  const header = Buffer.alloc(BATCH_HEADER_BYTES);
  header.writeBigUInt64LE(BigInt(sequence));
  header.writeUInt32LE(writes.length, COUNT_AT);
  const body = writes.flatMap((write) => [
    varint(Operation[write.kind]),
    ...fieldsOf(write).flatMap((field) => [varint(field.length), field]),
  ]);
  return Buffer.concat([header, ...body]);
}

function fieldsOf(write: Write): Uint8Array[] {
  if (write.kind === 'deleteRange') return [write.start, write.end];
  return write.kind === 'put' ? [write.key, write.value] : [write.key];
}

function* recordsIn(log: Buffer): Generator<Buffer, void> {
  let pieces: Buffer[] | null = null;
  for (let start = 0; start < log.length; start += BLOCK_BYTES) {
    const block = log.subarray(start, start + BLOCK_BYTES);
    for (let at = 0; at + HEADER_BYTES <= block.length; at = endOf(block, at)) {
      if (!isIntact(block, at)) {
        pieces = null;
        continue;
      }
      if (beginsRecord(block, at)) pieces = [];
      pieces?.push(block.subarray(at + HEADER_BYTES, endOf(block, at)));
      if (!endsRecord(block, at)) continue;
      if (pieces) yield Buffer.concat(pieces);
      pieces = null;
    }
  }
}
