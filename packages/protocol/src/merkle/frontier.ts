import { digestFromHex, digestToHex, hashCount } from '../digest';
import { EMPTY_ROOT, idLeafDigest, joinPeaks, parentDigest } from './nodes';
import { TILE_HEIGHT } from './tiles';

/** All that is needed to extend a tree: the roots of its complete subtrees, the largest first. */
export interface Frontier {
  readonly size: number;
  readonly hashes: readonly string[];
}

/** The root of the `index`th subtree of 256^`level` leaves: entry `index % 256` of a tile of that level. */
export interface TileHash {
  readonly level: number;
  readonly index: number;
  readonly hash: string;
}

export const EMPTY_FRONTIER: Frontier = { size: 0, hashes: [] };

/** Adds leaves, and reports the entries that they complete in tiles of level 1 and above. */
export function appendIds(
  frontier: Frontier,
  packedIds: Uint8Array,
): { readonly frontier: Frontier; readonly tileHashes: readonly TileHash[] } {
  const count = hashCount(packedIds);
  const peaks = frontier.hashes.map(digestFromHex);
  const tileHashes: TileHash[] = [];
  for (let i = 0; i < count; i++) {
    let node = idLeafDigest(packedIds, i);
    // A node with an odd index is a right child, and completes its parent.
    for (let index = frontier.size + i, height = 1; index % 2 === 1; height++) {
      const left = peaks.pop();
      if (left === undefined) throw new RangeError(`too few hashes for a frontier of size ${frontier.size}`);
      node = parentDigest(left, node);
      index = (index - 1) / 2;
      if (height % TILE_HEIGHT === 0)
        tileHashes.push({ level: height / TILE_HEIGHT, index, hash: digestToHex(node) });
    }
    peaks.push(node);
  }
  return { frontier: { size: frontier.size + count, hashes: peaks.map(digestToHex) }, tileHashes };
}

export function rootOf({ size, hashes }: Frontier): string {
  return size === 0 ? EMPTY_ROOT : digestToHex(joinPeaks(hashes.map(digestFromHex)));
}
