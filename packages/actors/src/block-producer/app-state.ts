import { defineTable, type KeyRange, type Reader, type Write } from '@pawl/runtime';
import { DELETED, type StateWrite } from './results';

export const stateValues = defineTable('s', "A key's UTF-8 → its value as canonical JSON");

/** A page ends with the entry that takes it to this size. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

export interface StateRange {
  readonly prefix: string;
  /** Exclusive, in the direction of the listing. */
  readonly after: string | null;
  /** In place of `after`, for a listing that goes forward: the first key that it may have. */
  readonly from?: string;
  readonly limit: number;
  readonly reverse: boolean;
}

/** The keys from `start` up to, and without, `end`, in the order of their UTF-8 bytes. */
export interface KeySpan {
  readonly start: string;
  readonly end: string;
}

export interface SpanScan extends KeySpan, Pick<StateRange, 'limit' | 'reverse'> {}

export interface StoredPage {
  /** At least one, if `more`. A page may be cut short by bytes. */
  readonly entries: readonly StateWrite[];
  readonly more: boolean;
}

export function projectState(chain: string, writes: readonly StateWrite[]): Write[] {
  // Chain names are ASCII, and so is the whole prefix: one conversion then makes each key.
  const prefix = stateValues.key(chain).toString();
  const projected: Write[] = [];
  for (const [name, json] of new Map(writes)) {
    const key = Buffer.from(prefix + name);
    projected.push(
      json === DELETED ? { kind: 'delete', key } : { kind: 'put', key, value: Buffer.from(json) },
    );
  }
  return projected;
}

/** Each value's JSON, which is `null` for an absent key. */
export async function readStateValues(
  reader: Reader,
  chain: string,
  keys: readonly string[],
): Promise<string[]> {
  const prefix = stateValues.key(chain).toString();
  const values = await reader.getMany(keys.map((key) => Buffer.from(prefix + key)));
  return values.map((value) => value?.toString() ?? DELETED);
}

export async function readStateValue(reader: Reader, chain: string, key: string): Promise<string> {
  const [json = DELETED] = await readStateValues(reader, chain, [key]);
  return json;
}

export function readStatePage(reader: Reader, chain: string, range: StateRange): Promise<StoredPage> {
  return readPage(reader, chain, keysOf(chain, range), range);
}

export function scanState(reader: Reader, chain: string, scan: SpanScan): Promise<StoredPage> {
  const keyOf = (name: string): Buffer => stateValues.key(chain, Buffer.from(name));
  return readPage(reader, chain, { start: keyOf(scan.start), end: keyOf(scan.end) }, scan);
}

async function readPage(
  reader: Reader,
  chain: string,
  keys: KeyRange,
  { limit, reverse }: Pick<StateRange, 'limit' | 'reverse'>,
): Promise<StoredPage> {
  const entries: StateWrite[] = [];
  if (Buffer.compare(keys.start, keys.end) >= 0) return { entries, more: false };
  const nameAt = stateValues.key(chain).length;
  let bytes = 0;
  for await (const { key, value } of reader.scan(keys, { reverse, limit: limit + 1, readAhead: 128 })) {
    if (entries.length === limit || bytes >= MAX_PAGE_BYTES) return { entries, more: true };
    entries.push([key.toString('utf8', nameAt), value.toString()]);
    bytes += key.length + value.length;
  }
  return { entries, more: false };
}

function keysOf(chain: string, { prefix, after, from, reverse }: StateRange): KeyRange {
  const { start, end } = stateValues.under(chain, Buffer.from(prefix));
  if (after === null && from === undefined) return { start, end };
  // The key that directly follows `after` is `after` and a zero byte.
  const bound = stateValues.key(chain, Buffer.from(from ?? `${after}${reverse ? '' : '\0'}`));
  if (reverse) return { start, end: Buffer.compare(bound, end) < 0 ? bound : end };
  return { start: Buffer.compare(bound, start) > 0 ? bound : start, end };
}
