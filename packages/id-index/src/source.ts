import type { Reader } from '@pawl/journal';

/** Where ids are kept in order. The index is only a cache of this. */
export interface IdSource {
  /** How many ids of the chain are durable. */
  size(chain: string): number;
  /** The ids from `start` up to `end`, packed. */
  read(reader: Reader, chain: string, start: number, end: number): Promise<Uint8Array>;
}
