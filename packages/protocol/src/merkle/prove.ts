import { HASH_BYTES, hashCount, toLatin1, type Digest } from '@pawl/hash';
import { digestToHex } from '../digest';
import { isCount } from '../encoding';
import { PawlError } from '../errors';
import { rootOf, type Frontier } from './frontier';
import { joinPeaks, rootOfLeaves, rootOfRow } from './nodes';
import { consistencyPath, inclusionPath, peaksOf, type Subtree } from './paths';
import { TILE_WIDTH, tileWidth } from './tiles';

/** Gives the first `width` hashes of a tile, packed. */
export type ReadTile = (level: number, index: number, width: number) => Promise<Uint8Array>;

export async function inclusionProof(index: number, size: number, readTile: ReadTile): Promise<string[]> {
  if (!isCount(index) || !isCount(size) || index >= size)
    throw new PawlError('invalid', `index ${index} is not in a tree of size ${size}`);
  return hashSubtrees(inclusionPath(index, size), size, readTile);
}

/** The same, in a tree whose packed leaf hashes are all at hand. */
export function inclusionProofIn(leaves: Uint8Array, index: number): string[] {
  return inclusionPath(index, hashCount(leaves)).map(({ start, end }) =>
    rootOfLeaves(leaves.subarray(start * HASH_BYTES, end * HASH_BYTES)),
  );
}

/** Empty when `from` is 0 or equals `to`. */
export async function consistencyProof(from: number, to: number, readTile: ReadTile): Promise<string[]> {
  if (!isCount(from) || !isCount(to) || from > to)
    throw new PawlError('invalid', `a tree of size ${to} cannot extend one of size ${from}`);
  return from === 0 ? [] : hashSubtrees(consistencyPath(from, to), to, readTile);
}

export async function frontierAt(size: number, readTile: ReadTile): Promise<Frontier> {
  return { size, hashes: await hashSubtrees(peaksOf({ start: 0, end: size }), size, readTile) };
}

export async function rootAt(size: number, readTile: ReadTile): Promise<string> {
  return rootOf(await frontierAt(size, readTile));
}

/** Reads each tile once: at most two for each level. */
function hashSubtrees(subtrees: readonly Subtree[], size: number, readTile: ReadTile): Promise<string[]> {
  const tiles = new Map<string, Promise<Uint8Array>>();

  async function read(level: number, index: number): Promise<Uint8Array> {
    const width = tileWidth(level, index, size);
    const tile = await readTile(level, index, width);
    if (tile.length < width * HASH_BYTES)
      throw new Error(
        `tile ${index} of level ${level} has ${tile.length} bytes, too few for ${width} hashes`,
      );
    return tile;
  }

  async function hashPeak({ start, end }: Subtree): Promise<Digest> {
    let [level, first, count] = [0, start, end - start];
    while (count >= TILE_WIDTH) [level, first, count] = [level + 1, first / TILE_WIDTH, count / TILE_WIDTH];
    const index = Math.floor(first / TILE_WIDTH);
    const reading = tiles.get(`${level}/${index}`) ?? read(level, index);
    tiles.set(`${level}/${index}`, reading);
    const row = (await reading).subarray((first % TILE_WIDTH) * HASH_BYTES);
    return rootOfRow(
      Array.from({ length: count }, (_, i) => toLatin1(row.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES))),
    );
  }

  return Promise.all(
    subtrees.map(async (subtree) =>
      digestToHex(joinPeaks(await Promise.all(peaksOf(subtree).map(hashPeak)))),
    ),
  );
}
