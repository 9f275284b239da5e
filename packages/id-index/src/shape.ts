import { pack, Space, type KeyPart } from '@pawl/journal';
import { ID_WORDS, scatter, type Salt } from './id-table';

/**
 * The stored index is a set of immutable hash tables. Table `number` of level 0 holds one span of consecutive
 * ids, and one of each higher level is `FAN_IN` of the level below, merged. Everything else follows from these.
 */
export interface Manifest {
  readonly salt: Salt;
  /** A span has 2^`spanBits` ids. */
  readonly spanBits: number;
  /** For each level, how many tables have ever been built. */
  readonly built: readonly number[];
}

export interface TableId {
  readonly level: number;
  readonly number: number;
}

export const FAN_IN_BITS = 3;
export const FAN_IN = 2 ** FAN_IN_BITS;
/** A table is never merged beyond 2^28 ids, so that a position fits a word and a filter fits an array. */
const MAX_TABLE_BITS = 28;
/** A page is one value in the store, with 2^7 entries on average. */
const PAGE_BITS = 7;
/** An entry is an id, then its index less the table's first, as little-endian words. */
export const ENTRY_WORDS = ID_WORDS + 1;
/**
 * A new id is tried against every table's filter, and each false match costs a read. So the small tables, which are
 * many and hold few of the ids, get more bits.
 */
const FILTER_BITS = [
  { maxIds: 2 ** 19, bitsPerId: 32 },
  { maxIds: 2 ** 22, bitsPerId: 16 },
];
const LARGE_TABLE_BITS_PER_ID = 10;

export const manifestKey = (chain: string): Buffer => pack(Space.idIndex, chain);

/** A table's pages are numbered from 0, and so are the pieces of its filter. */
export function tableKey(
  chain: string,
  { level, number }: TableId,
  ...rest: [] | ['page' | 'filter', ...KeyPart[]]
): Buffer {
  return pack(Space.idIndex, chain, level, number, ...rest);
}

export function tableSize({ spanBits }: Manifest, level: number): number {
  return 2 ** (spanBits + level * FAN_IN_BITS);
}

export function filterBytes(manifest: Manifest, level: number): number {
  const ids = tableSize(manifest, level);
  const bitsPerId = FILTER_BITS.find(({ maxIds }) => ids <= maxIds)?.bitsPerId ?? LARGE_TABLE_BITS_PER_ID;
  return (ids * bitsPerId) / 8;
}

export function pageCount(manifest: Manifest, level: number): number {
  return Math.max(1, tableSize(manifest, level) / 2 ** PAGE_BITS);
}

/** By the top bits, so that a page of one level splits into neighbouring pages of the next. */
export function pageOf(salt: Salt, pages: number, words: Int32Array, at: number): number {
  // In two shifts, since one of 32 would be none. `pages` is a power of two.
  return (scatter(salt, words, at) >>> 1) >>> Math.clz32(pages);
}

/** The tables that are not merged into another. Together they hold every id below `storedTo`. */
export function liveTables({ built }: Manifest): TableId[] {
  return built.flatMap((count, level) => {
    const merged = (built[level + 1] ?? 0) * FAN_IN;
    return Array.from({ length: count - merged }, (_, i) => ({ level, number: merged + i }));
  });
}

export function storedTo(manifest: Manifest): number {
  return (manifest.built[0] ?? 0) * tableSize(manifest, 0);
}

/** The smallest table that the level below it has enough tables for. */
export function nextMerge({ built, spanBits }: Manifest): TableId | undefined {
  return built
    .map((_, below) => ({ level: below + 1, number: built[below + 1] ?? 0 }))
    .find(
      ({ level, number }) =>
        (built[level - 1] ?? 0) >= (number + 1) * FAN_IN && spanBits + level * FAN_IN_BITS <= MAX_TABLE_BITS,
    );
}

/** Spans are stored faster than they are merged, so each look-up has ever more tables to ask. */
export function isBehind({ built: [spans = 0, merged = 0] }: Manifest): boolean {
  return spans - merged * FAN_IN >= 2 * FAN_IN;
}

export function withTable(manifest: Manifest, { level, number }: TableId): Manifest {
  const built = [...manifest.built];
  built[level] = number + 1;
  return { ...manifest, built };
}
