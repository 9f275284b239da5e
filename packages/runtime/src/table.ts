import { pack, Space, under, type KeyPart, type KeyRange, type Write } from '@pawl/journal';

/** A projection's corner of the store: one for each stream, its keys made of fixed-width parts. */
export interface Table {
  /** One byte of every key, so it is part of the disk format and no two tables share it. */
  readonly letter: string;
  /** What its keys and values are, for the docs. */
  readonly contents: string;
  key(stream: string, ...parts: readonly KeyPart[]): Buffer;
  put(stream: string, parts: readonly KeyPart[], value: Uint8Array): Write;
  /** The keys that begin with these parts. */
  under(stream: string, ...parts: readonly KeyPart[]): KeyRange;
  /** The keys from these parts to the end of the stream's table. */
  from(stream: string, ...parts: readonly KeyPart[]): KeyRange;
}

export function defineTable(letter: string, contents: string): Table {
  const prefix = pack(Space.projections, Uint8Array.of(letter.charCodeAt(0)));
  const key: Table['key'] = (stream, ...parts) => pack(prefix, stream, ...parts);
  return {
    letter,
    contents,
    key,
    put: (stream, parts, value) => ({ kind: 'put', key: key(stream, ...parts), value }),
    under: (stream, ...parts) => under(key(stream, ...parts)),
    from: (stream, ...parts) => ({ start: key(stream, ...parts), end: under(key(stream)).end }),
  };
}

/** Whether a write changes a table that is not among these. */
export function isOutside(tables: readonly Table[], write: Write): boolean {
  const key = write.kind === 'deleteRange' ? write.start : write.key;
  return key[0] === Space.projections[0] && !tables.some(({ letter }) => letter.charCodeAt(0) === key[1]);
}
