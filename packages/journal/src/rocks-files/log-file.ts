import type { Write } from '../store';
import { Cursor, maskedCrc } from './coding';

const BLOCK_BYTES = 32 * 1024;
/** A checksum, a length and a type. */
const HEADER_BYTES = 7;
const Fragment = { full: 1, first: 2, middle: 3, last: 4 };
/** A sequence number and a count. */
const BATCH_HEADER_BYTES = 12;
const COUNT_AT = 8;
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

function* recordsIn(log: Buffer): Generator<Buffer, void> {
  let pieces: Buffer[] | null = null;
  for (let start = 0; start < log.length; start += BLOCK_BYTES) {
    const block = log.subarray(start, start + BLOCK_BYTES);
    for (let at = 0, end: number; at + HEADER_BYTES <= block.length; at = end) {
      end = at + HEADER_BYTES + block.readUInt16LE(at + 4);
      const typed = block.subarray(at + HEADER_BYTES - 1, end);
      if (maskedCrc(typed) !== block.readUInt32LE(at)) {
        pieces = null;
        continue;
      }
      const type = typed[0];
      if (type === Fragment.full || type === Fragment.first) pieces = [];
      pieces?.push(typed.subarray(1));
      if (type !== Fragment.full && type !== Fragment.last) continue;
      if (pieces) yield Buffer.concat(pieces);
      pieces = null;
    }
  }
}

/** A log of one record. */
export function logOf(record: Buffer): Buffer {
  const room = BLOCK_BYTES - HEADER_BYTES;
  const blocks: Buffer[] = [];
  for (let at = 0; at < record.length; at += room) {
    const types = at === 0 ? [Fragment.first, Fragment.full] : [Fragment.middle, Fragment.last];
    const type = types[Number(at + room >= record.length)] as number;
    const piece = record.subarray(at, at + room);
    const block = Buffer.concat([Buffer.alloc(HEADER_BYTES - 1), Buffer.of(type), piece]);
    block.writeUInt32LE(maskedCrc(block.subarray(HEADER_BYTES - 1)), 0);
    block.writeUInt16LE(piece.length, 4);
    blocks.push(block);
  }
  return Buffer.concat(blocks);
}
