import {
  consistencyProof,
  entryBundle,
  formatTilePath,
  formatTlogProof,
  inclusionProof,
} from '@pawl/protocol';
import { PawlError, TILE_WIDTH, tileWidth, type Batch, type ReadTile, type Tile } from '@pawl/protocol';
import type { OrderQueries } from '../api';
import type { Core } from '../core';
import { pageLimit, requireCount } from '../queries/arguments';
import { readIds } from '../sequencer/projection';
import { indexOfId } from '../sequencer/queries';
import { batchMaker } from './model';
import { signedBatches, tileReader } from './projection';

export interface BatchQueries extends Omit<OrderQueries, 'txs' | 'tx'> {
  /** A C2SP tile or entry bundle. */
  tile(tile: Tile): Promise<Uint8Array>;
}

/** Batches, and the tree that they sign. Nothing is proved beyond the latest checkpoint. */
export function batchQueries(core: Core, chain: string): BatchQueries {
  const { log } = core;

  function latest(): Batch {
    const batch = log.durable.of(batchMaker, chain).latest;
    if (!batch) throw new PawlError('not_found', `"${chain}" has no batches`);
    return batch;
  }

  function withTree<T>(size: number, prove: (readTile: ReadTile) => Promise<T>): Promise<T> {
    const { end } = latest();
    if (size > end)
      throw new PawlError('not_yet', `the latest checkpoint has size ${end}, which is below ${size}`);
    return log.read((view) => prove(tileReader(view, chain)));
  }

  return {
    async batch(number) {
      if (number === 'latest') return latest();
      requireCount('a batch number', number);
      if (number > latest().number)
        throw new PawlError('not_found', `there is no batch ${number}; the latest is ${latest().number}`);
      return log.read((view) => signedBatches.get(view, chain, number));
    },
    async batches({ from = 0, limit } = {}) {
      const signed = (log.durable.of(batchMaker, chain).latest?.number ?? -1) + 1;
      const count = Math.min(Math.max(0, signed - requireCount('from', from)), pageLimit(limit));
      const batches = await log.read((view) => signedBatches.getRange(view, chain, from, count));
      return { batches, next: from + batches.length };
    },
    checkpoint: async () => latest().checkpoint,
    inclusionProof: async (index, size) =>
      withTree(size, (readTile) => inclusionProof(index, size, readTile)),
    consistencyProof: async (from, to) => withTree(to, (readTile) => consistencyProof(from, to, readTile)),
    async proof(id) {
      const index = await indexOfId(core, chain, id);
      const { end, checkpoint } = latest();
      if (index >= end) throw new PawlError('not_yet', `transaction ${index} is not in a batch yet`);
      const hashes = await withTree(end, (readTile) => inclusionProof(index, end, readTile));
      return formatTlogProof({ index, hashes, checkpoint });
    },
    async tile(tile) {
      const { level, index, width } = tile;
      const { end } = latest();
      if (width > tileWidth(level, index, end)) {
        throw new PawlError('not_found', `a tree of size ${end} has no ${formatTilePath(tile)}`);
      }
      const start = index * TILE_WIDTH;
      return log.read(async (view) =>
        level === 'entries'
          ? entryBundle(await readIds(view, chain, start, start + width))
          : tileReader(view, chain)(level, index, width),
      );
    },
  };
}
