// https://c2sp.org/tlog-tiles
import { concatBytes } from '@noble/hashes/utils';
import { isCount, parseCount } from '../encoding';

export const TILE_HEIGHT = 8;
export const TILE_WIDTH = 2 ** TILE_HEIGHT;
const MAX_LEVEL = 63;

export interface Tile {
  /** `entries` names the bundle of entries under a tile of level 0. */
  readonly level: number | 'entries';
  readonly index: number;
  /** From 1 to 256. Below 256, the tile is partial. */
  readonly width: number;
}

/** How many entries a tile has in a tree of this size: 0 if it has not begun. */
export function tileWidth(level: Tile['level'], index: number, size: number): number {
  const entries = Math.floor(size / TILE_WIDTH ** (level === 'entries' ? 0 : level));
  return Math.max(0, Math.min(TILE_WIDTH, entries - index * TILE_WIDTH));
}

/** Such as `tile/0/x001/x234/067.p/8`. */
export function formatTilePath({ level, index, width }: Tile): string {
  const digits = String(index);
  const groups = digits.padStart(3 * Math.ceil(digits.length / 3), '0').replace(/\d{3}(?!$)/g, 'x$&/');
  return `tile/${level}/${groups}${width === TILE_WIDTH ? '' : `.p/${width}`}`;
}

/** The inverse of `formatTilePath`. Every other spelling is undefined, so a tile has one cache key. */
export function parseTilePath(path: string): Tile | undefined {
  const match = /^tile\/(entries|\d{1,2})\/((?:x\d{3}\/){0,5}\d{3})(?:\.p\/(\d{1,3}))?$/.exec(path);
  if (!match) return undefined;
  const [, levelText = '', indexText = '', widthText = String(TILE_WIDTH)] = match;
  const level = levelText === 'entries' ? levelText : Number(levelText);
  const index = Number(indexText.replace(/\D/g, ''));
  const width = parseCount(widthText);
  if (!width || width > TILE_WIDTH || !isCount(index) || (level !== 'entries' && level > MAX_LEVEL))
    return undefined;
  const tile: Tile = { level, index, width };
  return formatTilePath(tile) === path ? tile : undefined;
}

/** Each entry behind its length as 2 big-endian bytes. */
export function entryBundle(entries: readonly Uint8Array[]): Uint8Array {
  return concatBytes(...entries.flatMap((entry) => [Uint8Array.of(entry.length >> 8, entry.length), entry]));
}

/** The inverse of `entryBundle`. Undefined if the bytes end within an entry. */
export function parseEntryBundle(bundle: Uint8Array): Uint8Array[] | undefined {
  const entries: Uint8Array[] = [];
  for (let end = 0; end < bundle.length;) {
    const start = end + 2;
    end = start + (bundle[end] ?? 0) * 256 + (bundle[end + 1] ?? 0);
    if (end > bundle.length) return undefined;
    entries.push(bundle.subarray(start, end));
  }
  return entries;
}
