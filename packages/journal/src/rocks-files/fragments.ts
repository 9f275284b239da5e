// How a write-ahead log and a MANIFEST frame their records: in fragments, none of which crosses the end of a block.
// Each function takes the place of a fragment's header.
import { maskedCrc } from './coding';

export const BLOCK_BYTES = 32 * 1024;
/** A checksum, a length and a type. */
export const HEADER_BYTES = 7;
const LENGTH_AT = 4;
const TYPE_AT = 6;
const Type = { full: 1, first: 2, middle: 3, last: 4 };

const roomInBlock = (at: number): number => BLOCK_BYTES - (at % BLOCK_BYTES);

/** Where a fragment goes in a log of this length. The last bytes of a block are padding if no header fits there. */
export function nextHeader(length: number): number {
  return roomInBlock(length) < HEADER_BYTES ? length + roomInBlock(length) : length;
}

/** Where the fragment says that it ends. */
export function endOf(log: Buffer, at: number): number {
  return at + HEADER_BYTES + log.readUInt16LE(at + LENGTH_AT);
}

export function beginsRecord(log: Buffer, at: number): boolean {
  return log[at + TYPE_AT] === Type.full || log[at + TYPE_AT] === Type.first;
}

export function endsRecord(log: Buffer, at: number): boolean {
  return log[at + TYPE_AT] === Type.full || log[at + TYPE_AT] === Type.last;
}

/** All of the fragment is there, and its checksum holds. */
export function isIntact(log: Buffer, at: number): boolean {
  const limit = Math.min(log.length, at + roomInBlock(at));
  if (at + HEADER_BYTES > limit || endOf(log, at) > limit) return false;
  return maskedCrc(log.subarray(at + TYPE_AT, endOf(log, at))) === log.readUInt32LE(at);
}

/** The first bytes of the record that begins here, which may go on in the next block. Fewer if the log ends. */
export function headOf(log: Buffer, at: number, bytes: number): Buffer {
  const blockEnd = at + roomInBlock(at);
  const here = log.subarray(at + HEADER_BYTES, Math.min(at + HEADER_BYTES + bytes, blockEnd));
  if (here.length === bytes) return here;
  return Buffer.concat([here, log.subarray(blockEnd + HEADER_BYTES).subarray(0, bytes - here.length)]);
}

/** A log of these records. */
export function logOf(...records: readonly Buffer[]): Buffer {
  const parts: Buffer[] = [];
  let length = 0;
  for (const record of records) {
    for (let done = 0, isFirst = true; isFirst || done < record.length; isFirst = false) {
      const at = nextHeader(length);
      const piece = record.subarray(done, done + roomInBlock(at) - HEADER_BYTES);
      done += piece.length;
      const [whole, partial] = isFirst ? [Type.full, Type.first] : [Type.last, Type.middle];
      parts.push(Buffer.alloc(at - length), fragmentOf(done === record.length ? whole : partial, piece));
      length = at + HEADER_BYTES + piece.length;
    }
  }
  return Buffer.concat(parts);
}

function fragmentOf(type: number, piece: Buffer): Buffer {
  const fragment = Buffer.concat([Buffer.alloc(TYPE_AT), Buffer.of(type), piece]);
  fragment.writeUInt32LE(maskedCrc(fragment.subarray(TYPE_AT)), 0);
  fragment.writeUInt16LE(piece.length, LENGTH_AT);
  return fragment;
}
