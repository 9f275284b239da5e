// How a chain's two RFC 6962 logs, of transactions and of blocks, are kept in events and tables.
import * as Schema from '@effect/schema/Schema';
import { fromHex, TILE_WIDTH, type ReadTile, type TileHash } from '@pawl/protocol';
import { defineTable, type Reader, type Table, type Write } from '@pawl/runtime';
import { missingRow } from '../missing-row';
import { Count, Hash } from '../stored';

export const Frontier = Schema.Struct({ size: Count, hashes: Schema.Array(Hash) });

/** The fields of an event that grows a log. */
export const GROWTH = {
  /** The Merkle tree's right edge after this event. */
  frontier: Frontier,
  /** The hashes that this event completed in tiles above level 0. */
  tileHashes: Schema.Array(Schema.Struct({ level: Count, index: Count, hash: Hash })),
};

type ReadRange<T> = (reader: Reader, chain: string, start: number, end: number) => Promise<T>;

export interface LogEntries {
  readonly entries: ReadRange<Uint8Array[]>;
  /** The leaf hashes of the same entries, packed. */
  readonly leaves: ReadRange<Uint8Array>;
}

/** A log's tiles. Level 0 is not stored, since it follows from the entries. */
export class StoredLog {
  readonly table: Table;

  constructor(
    letter: string,
    readonly source: LogEntries,
  ) {
    this.table = defineTable(
      letter,
      'Tile level and index → a Merkle hash. Level 0 follows from the entries',
    );
  }

  project(chain: string, tileHashes: readonly TileHash[]): Write[] {
    return tileHashes.map(({ level, index, hash }) => this.table.put(chain, [level, index], fromHex(hash)));
  }

  /** Reads the tiles of the signed part of the tree. */
  tileReader(reader: Reader, chain: string): ReadTile {
    const { table, source } = this;
    return async (level, index, width) => {
      const start = index * TILE_WIDTH;
      if (level === 0) return source.leaves(reader, chain, start, start + width);
      const range = { start: table.key(chain, level, start), end: table.key(chain, level, start + width) };
      const hashes: Buffer[] = [];
      for await (const { value } of reader.scan(range, { readAhead: TILE_WIDTH })) hashes.push(value);
      if (hashes.length < width) throw missingRow(chain, `hashes of tile ${index} at level ${level}`);
      return Buffer.concat(hashes);
    };
  }
}
