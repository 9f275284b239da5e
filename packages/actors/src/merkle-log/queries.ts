import { consistencyProof, entryBundle, formatTilePath, formatTlogProof } from '@pawl/protocol';
import { inclusionProof, PawlError, TILE_WIDTH, tileWidth, type ReadTile, type Tile } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import type { StoredLog } from './stored';

export interface SignedHead {
  readonly size: number;
  readonly checkpoint: string;
}

/** Nothing is proved beyond the latest checkpoint. */
export interface LogQueries {
  checkpoint(): Promise<string>;
  inclusionProof(index: number, size: number): Promise<string[]>;
  consistencyProof(from: number, to: number): Promise<string[]>;
  /** A C2SP tile or entry bundle. */
  tile(tile: Tile): Promise<Uint8Array>;
  /** A C2SP `tlog-proof` of an entry, under the latest checkpoint. */
  tlogProof(index: number): Promise<string>;
}

/** `latest` gives the log's durable head, or throws if it has none. */
export function logQueries(
  log: EventLog,
  chain: string,
  stored: StoredLog,
  latest: () => SignedHead,
): LogQueries {
  async function withTree<T>(size: number, prove: (readTile: ReadTile) => Promise<T>): Promise<T> {
    const signed = latest().size;
    if (size > signed)
      throw new PawlError('not_yet', `the latest checkpoint has size ${signed}, which is below ${size}`);
    return log.read((view) => prove(stored.tileReader(view, chain)));
  }

  return {
    checkpoint: async () => latest().checkpoint,
    inclusionProof: (index, size) => withTree(size, (readTile) => inclusionProof(index, size, readTile)),
    consistencyProof: (from, to) => withTree(to, (readTile) => consistencyProof(from, to, readTile)),
    async tlogProof(index) {
      const { size, checkpoint } = latest();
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
