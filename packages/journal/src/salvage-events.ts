import { unlessDamaged } from './errors';
import { eventKey, NUMBER_BYTES, pack, readNumber, Space, under } from './keys';
import type { JournalRecord } from './record';
import type { KeyRange, Reader } from './store';

export type Keep = (record: JournalRecord) => Promise<void>;

/** How many offsets beyond a stream's last record are tried one by one, where a scan has met damage. */
const MAX_CREEP = 20_000;

/** Reads the events of a table that may be damaged. A scan ends at damage, so each stream is read from both ends. */
export async function salvageEvents(reader: Reader, range: KeyRange, keep: Keep): Promise<void> {
  const forward = await scanEvents(reader, range, keep);
  if (forward.isWhole) return;
  const known = forward.last ?? (await scanEvents(reader, range, keep, { reverse: true })).last;
  if (!known) return;
  const own = under(pack(Space.events, known.stream));
  if (forward.last) {
    await creepUpToDamage(reader, forward.last, keep);
    await scanEvents(reader, own, keep, { reverse: true });
    await salvageEvents(reader, { start: own.end, end: range.end }, keep);
  } else if (Buffer.compare(own.start, range.start) > 0) {
    await salvageEvents(reader, own, keep);
    await salvageEvents(reader, { start: range.start, end: own.start }, keep);
  }
}

/** The binding's scan reads ahead, and so drops the last records before damage. They are asked for by key. */
async function creepUpToDamage(reader: Reader, last: JournalRecord, keep: Keep): Promise<void> {
  const { stream } = last;
  for (let offset = last.offset + 1; offset <= last.offset + MAX_CREEP; offset++) {
    const values = await unlessDamaged(reader.getMany([eventKey(stream, offset)]));
    if (!values) return;
    if (values[0]) await keep((last = { offset, stream, payload: values[0] }));
  }
}

async function scanEvents(
  reader: Reader,
  range: KeyRange,
  keep: Keep,
  { reverse = false } = {},
): Promise<{ isWhole: boolean; last: JournalRecord | null }> {
  let last: JournalRecord | null = null;
  async function scan(): Promise<true> {
    for await (const entry of reader.scan(range, { reverse, readAhead: 1 }))
      await keep((last = recordOf(entry)));
    return true;
  }
  return { isWhole: (await unlessDamaged(scan())) ?? false, last };
}

export function recordOf(entry: { readonly key: Uint8Array; readonly value: Uint8Array }): JournalRecord {
  const key = Buffer.from(entry.key);
  const stream = key.toString('utf8', Space.events.length, key.length - NUMBER_BYTES - 1);
  return { offset: readNumber(key), stream, payload: Buffer.from(entry.value) };
}
