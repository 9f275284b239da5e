import {
  decodeBlockLogEntry,
  entryHashes,
  HASH_BYTES,
  hashAt,
  TILE_WIDTH,
  type BlockLogEntry,
} from '@pawl/protocol';
import { defineTable, readNumber, type Reader, type Write } from '@pawl/runtime';
import { StoredLog } from '../merkle-log/stored';
import { missingRow } from '../missing-row';
import { entriesOf, type BlockLogEvent } from './events';
import type { BlockRoot } from './model';

const entries = defineTable('e', "A block's number → its hash, and its state root if it has one");

export const storedBlockLog = new StoredLog('T', {
  entries: readEntries,
  leaves: async (...range) => entryHashes(await readEntries(...range)),
});
export const TABLES = [entries, storedBlockLog.table];

export function projectEntries(chain: string, event: BlockLogEvent): Write[] {
  return [
    ...entriesOf(event).map((entry, i) => entries.put(chain, [event.start + i], entry)),
    ...storedBlockLog.project(chain, event.tileHashes),
  ];
}

async function readEntries(reader: Reader, chain: string, start: number, end: number): Promise<Buffer[]> {
  const range = { start: entries.key(chain, start), end: entries.key(chain, end) };
  const found: Buffer[] = [];
  for await (const { value } of reader.scan(range, { readAhead: TILE_WIDTH })) found.push(value);
  if (found.length < end - start) throw missingRow(chain, `entries of the block log from ${start} on`);
  return found;
}

/** For a block that is known to have an entry. */
export async function readEntry(reader: Reader, chain: string, block: number): Promise<BlockLogEntry> {
  const [value] = await reader.getMany([entries.key(chain, block)]);
  if (!value) throw missingRow(chain, `entry ${block} of the block log`);
  return decodeBlockLogEntry(value);
}

/** The state roots among the entries from block `from` up to, and without, `to`, newest first. */
export async function* scanRoots(
  reader: Reader,
  chain: string,
  from: number,
  to: number,
): AsyncGenerator<BlockRoot, void> {
  const range = { start: entries.key(chain, from), end: entries.key(chain, to) };
  for await (const { key, value } of reader.scan(range, { reverse: true, readAhead: TILE_WIDTH }))
    if (value.length === 2 * HASH_BYTES) yield { block: readNumber(key), root: hashAt(value, 1) };
}

/** The last entry that has a state root, by the table alone. */
export async function newestRootIn(reader: Reader, chain: string): Promise<BlockRoot | null> {
  for await (const root of scanRoots(reader, chain, 0, Number.MAX_SAFE_INTEGER)) return root;
  return null;
}
