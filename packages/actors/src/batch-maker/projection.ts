import { fromHex, leafHashes, TILE_WIDTH, type Batch, type ReadTile } from '@pawl/protocol';
import { defineTable, pack, readNumber, type Reader, type Write } from '@pawl/runtime';
import { missingRow } from '../missing-row';
import { readIds } from '../sequencer';
import type { BatchSigned } from './events';

const batches = defineTable('a', 'Number → the batch as JSON');
const batchesByEnd = defineTable('A', "A batch's end → its number");
const tileHashes = defineTable(
  't',
  'Tile level and index → a Merkle hash. Level 0 is not stored: it follows from the ids',
);
export const TABLES = [batches, batchesByEnd, tileHashes];

export function projectBatch(chain: string, event: BatchSigned): Write[] {
  const { batch } = event;
  return [
    batches.put(chain, [batch.number], Buffer.from(JSON.stringify(batch))),
    batchesByEnd.put(chain, [batch.end], pack(batch.number)),
    ...event.tileHashes.map(({ level, index, hash }) => tileHashes.put(chain, [level, index], fromHex(hash))),
  ];
}

export async function readBatches(
  reader: Reader,
  chain: string,
  from: number,
  limit: number,
): Promise<Batch[]> {
  const found: Batch[] = [];
  for await (const { value } of reader.scan(batches.from(chain, from), { limit, readAhead: 256 })) {
    const batch = JSON.parse(value.toString()) as Batch;
    if (batch.number !== from + found.length) throw missingRow(chain, `batch ${from + found.length}`);
    found.push(batch);
  }
  return found;
}

/** The number and end of the batch that holds a transaction, or null before there is one. */
export async function locateBatch(
  reader: Reader,
  chain: string,
  index: number,
): Promise<{ number: number; end: number } | null> {
  for await (const { key, value } of reader.scan(batchesByEnd.from(chain, index + 1), { limit: 1 })) {
    return { number: readNumber(value), end: readNumber(key) };
  }
  return null;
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
