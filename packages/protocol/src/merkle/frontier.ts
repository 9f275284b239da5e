import { concatBytes } from '@noble/hashes/utils';
import { hashCount } from '@pawl/hash';
import { digestFromHex, digestToHex, hashAt } from '../digest';
import { fromHex } from '../encoding';
import { EMPTY_ROOT, joinPeaks, leafHashes, parentHashes } from './nodes';
import { TILE_HEIGHT, TILE_WIDTH } from './tiles';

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

/** A tree after it has grown, and the entries that the new leaves complete in tiles of level 1 and above. */
export interface Growth {
  readonly frontier: Frontier;
  readonly tileHashes: readonly TileHash[];
}

export function appendIds(frontier: Frontier, packedIds: Uint8Array): Growth {
  return appendLeaves(frontier, leafHashes(packedIds));
}

/** `leaves` are packed leaf hashes. */
export function appendLeaves(frontier: Frontier, leaves: Uint8Array): Growth {
  const untouched = [...frontier.hashes];
  const newPeaks: string[] = [];
  const tileHashes: TileHash[] = [];
  // `row` is the new nodes of one height, and `first` the index of the leftmost among all of that height.
  let row = leaves;
  for (let first = frontier.size, height = 0; row.length > 0; first = Math.floor(first / 2), height++) {
    if (height > 0 && height % TILE_HEIGHT === 0)
      for (let i = 0; i < hashCount(row); i++)
        tileHashes.push({ level: height / TILE_HEIGHT, index: first + i, hash: hashAt(row, i) });
    if (first % 2 === 1) {
      const left = untouched.pop();
      if (left === undefined) throw new RangeError(`too few hashes for a frontier of size ${frontier.size}`);
      row = concatBytes(fromHex(left), row);
    }
    if (hashCount(row) % 2 === 1) newPeaks.unshift(hashAt(row, hashCount(row) - 1));
    row = parentHashes(row);
  }
  const size = frontier.size + hashCount(leaves);
  return {
    frontier: { size, hashes: [...untouched, ...newPeaks] },
    tileHashes: tileHashes.sort(inOrderOfCompletion),
  };
}

/** So that the list is the same however the ids were split into calls. */
function inOrderOfCompletion(a: TileHash, b: TileHash): number {
  const endOf = ({ level, index }: TileHash): number => (index + 1) * TILE_WIDTH ** level;
  return endOf(a) - endOf(b) || a.level - b.level;
}

export function rootOf({ size, hashes }: Frontier): string {
  return size === 0 ? EMPTY_ROOT : digestToHex(joinPeaks(hashes.map(digestFromHex)));
}
