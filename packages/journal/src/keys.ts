import type { KeyRange } from './store';

/** A number takes 8 big-endian bytes, a name its UTF-8 and a zero byte, and bytes stand as they are. */
export type KeyPart = number | string | Uint8Array;

/**
 * The first byte of every key. Part of the disk format. Events come first: below them, a key that every commit
 * writes would make each compaction rewrite them all.
 */
export const Space = {
  events: Uint8Array.of(0x01),
  streams: Uint8Array.of(0x02),
  segments: Uint8Array.of(0x03),
  /** The store's own: see `CommitChain`. */
  commits: Uint8Array.of(0x04),
  /** Not among the projections, since a rebuild needs it in order to read the archive. */
  uploads: Uint8Array.of(0x05),
  snapshots: Uint8Array.of(0x10),
  projections: Uint8Array.of(0x11),
  idIndex: Uint8Array.of(0x12),
  stateTree: Uint8Array.of(0x13),
} as const;

export const NUMBER_BYTES = 8;
const WORD = 2 ** 32;

export function writeNumber(target: Buffer, value: number, at: number): void {
  target.writeUInt32BE(Math.floor(value / WORD), at);
  target.writeUInt32BE(value >>> 0, at + 4);
}

/** Reads the number at `at`: by default, the one that ends the buffer. */
export function readNumber(source: Buffer, at: number = source.length - NUMBER_BYTES): number {
  return source.readUInt32BE(at) * WORD + source.readUInt32BE(at + 4);
}

/** Joins parts into bytes that sort as the parts do. */
export function pack(...parts: readonly KeyPart[]): Buffer {
  let width = 0;
  for (const part of parts) width += widthOf(part);
  const packed = Buffer.allocUnsafe(width);
  let at = 0;
  for (const part of parts) {
    if (typeof part === 'number') writeNumber(packed, part, at);
    else packed.set(typeof part === 'string' ? nameBytes(part) : part, at);
    at += widthOf(part);
  }
  return packed;
}

/** Every commit packs a stream's name several times, and nearly always the last one again. */
let lastName = { text: '', bytes: Buffer.of(0) };

function nameBytes(text: string): Buffer {
  if (text !== lastName.text) lastName = { text, bytes: Buffer.from(`${text}\0`) };
  return lastName.bytes;
}

function widthOf(part: KeyPart): number {
  if (typeof part === 'number') return NUMBER_BYTES;
  return typeof part === 'string' ? nameBytes(part).length : part.length;
}

/** All keys that begin with `prefix`, which must hold a byte below 0xff. */
export function under(prefix: Uint8Array): KeyRange {
  const last = prefix.findLastIndex((byte) => byte < 0xff);
  const end = Buffer.from(prefix.subarray(0, last + 1));
  end.writeUInt8(end.readUInt8(last) + 1, last);
  return { start: prefix, end };
}

export function eventKey(stream: string, offset: number): Buffer {
  return pack(Space.events, stream, offset);
}
