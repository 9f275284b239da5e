import { pack, Space, under, type KeyPart, type KeyRange, type Write } from '@pawl/journal';

/** A projection's corner of the store: one for each stream, its keys made of fixed-width parts. */
export interface Table {
  key(stream: string, ...parts: readonly KeyPart[]): Buffer;
  put(stream: string, parts: readonly KeyPart[], value: Uint8Array): Write;
  /** The keys that begin with these parts. */
  under(stream: string, ...parts: readonly KeyPart[]): KeyRange;
  /** The keys from these parts to the end of the stream's table. */
  from(stream: string, ...parts: readonly KeyPart[]): KeyRange;
}

const taken = new Set<string>();

/** `letter` is one byte of every key, so it is part of the disk format and no two tables share it. */
export function defineTable(letter: string): Table {
  if (taken.has(letter)) throw new Error(`Two tables are called "${letter}"`);
  taken.add(letter);
  const prefix = pack(Space.projections, Uint8Array.of(letter.charCodeAt(0)));
  const key: Table['key'] = (stream, ...parts) => pack(prefix, stream, ...parts);
  return {
    key,
    put: (stream, parts, value) => ({ kind: 'put', key: key(stream, ...parts), value }),
    under: (stream, ...parts) => under(key(stream, ...parts)),
    from: (stream, ...parts) => ({ start: key(stream, ...parts), end: under(key(stream)).end }),
  };
}
