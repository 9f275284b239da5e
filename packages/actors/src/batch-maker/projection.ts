import { fromHex, leafHashes, TILE_WIDTH, type Batch, type ReadTile } from '@pawl/protocol';
import { defineTable, type Reader, type Write } from '@pawl/runtime';
import { HeaderTables } from '../header-tables';
import { missingRow } from '../missing-row';
import { readIds } from '../sequencer/projection';
import type { BatchSigned } from './events';

const batches = defineTable('a', 'Number → the batch as JSON');
const batchesByEnd = defineTable('A', "A batch's end → its number");
const tileHashes = defineTable(
  't',
  'Tile level and index → a Merkle hash. Level 0 is not stored: it follows from the ids',
);
export const TABLES = [batches, batchesByEnd, tileHashes];

export const signedBatches = new HeaderTables<Batch>('batch', batches, batchesByEnd);

export function projectBatch(chain: string, event: BatchSigned): Write[] {
  return [
    ...signedBatches.project(chain, event.batch),
    ...event.tileHashes.map(({ level, index, hash }) => tileHashes.put(chain, [level, index], fromHex(hash))),
  ];
}

/** Reads the tiles of the batched part of the tree. */
export function tileReader(reader: Reader, chain: string): ReadTile {
  return async (level, index, width) => {
    const start = index * TILE_WIDTH;
    if (level === 0) return leafHashes(await readIds(reader, chain, start, start + width));
    const range = {
      start: tileHashes.key(chain, level, start),
      end: tileHashes.key(chain, level, start + width),
    };
    const hashes: Buffer[] = [];
    for await (const { value } of reader.scan(range, { readAhead: TILE_WIDTH })) hashes.push(value);
    if (hashes.length < width) throw missingRow(chain, `hashes of tile ${index} at level ${level}`);
    return Buffer.concat(hashes);
  };
}
