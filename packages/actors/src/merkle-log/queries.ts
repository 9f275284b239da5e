import { consistencyProof, entryBundle, formatTilePath, formatTlogProof } from '@pawl/protocol';
import { inclusionProof, PawlError, TILE_WIDTH, tileWidth, type ReadTile, type Tile } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import type { CheckpointOptions } from '../api';
import type { StoredLog } from './stored';

export interface SignedHead {
  readonly size: number;
  readonly checkpoint: string;
}

/** Nothing is proved beyond the latest checkpoint. */
export interface LogQueries {
  checkpoint(options?: CheckpointOptions): Promise<string>;
  inclusionProof(index: number, size: number): Promise<string[]>;
  consistencyProof(from: number, to: number): Promise<string[]>;
  /** A C2SP tile or entry bundle. */
  tile(tile: Tile): Promise<Uint8Array>;
  /** A C2SP `tlog-proof` of an entry, under the latest checkpoint or the witnessed one. */
  tlogProof(index: number, options?: CheckpointOptions): Promise<string>;
}

/** `latest` gives the log's durable head and `witnessed` its newest with a quorum. Each throws if there is none. */
export function logQueries(
  log: EventLog,
  chain: string,
  stored: StoredLog,
  latest: () => SignedHead,
  witnessed: () => SignedHead,
): LogQueries {
  function headFor(options: CheckpointOptions = {}): SignedHead {
    const head = latest();
    return options.witnessed ? witnessed() : head;
  }

  async function withTree<T>(size: number, prove: (readTile: ReadTile) => Promise<T>): Promise<T> {
    const signed = latest().size;
    if (size > signed)
      throw new PawlError('not_yet', `the latest checkpoint has size ${signed}, which is below ${size}`);
    return log.read((view) => prove(stored.tileReader(view, chain)));
  }

  return {
    checkpoint: async (options) => headFor(options).checkpoint,
    inclusionProof: (index, size) => withTree(size, (readTile) => inclusionProof(index, size, readTile)),
    consistencyProof: (from, to) => withTree(to, (readTile) => consistencyProof(from, to, readTile)),
    async tlogProof(index, options) {
      const { size, checkpoint } = headFor(options);
      if (options?.witnessed && index >= size)
        throw new PawlError(
          'not_yet',
          `the witnessed checkpoint has size ${size}, and does not cover entry ${index} yet`,
        );
      const hashes = await withTree(size, (readTile) => inclusionProof(index, size, readTile));
      return formatTlogProof({ index, hashes, checkpoint });
    },
    async tile(tile) {
      const { level, index, width } = tile;
      const { size } = latest();
      if (width > tileWidth(level, index, size))
        throw new PawlError('not_found', `a tree of size ${size} has no ${formatTilePath(tile)}`);
      const start = index * TILE_WIDTH;
      return log.read(async (view) =>
        level === 'entries'
          ? entryBundle(await stored.source.entries(view, chain, start, start + width))
          : stored.tileReader(view, chain)(level, index, width),
      );
    },
  };
}
