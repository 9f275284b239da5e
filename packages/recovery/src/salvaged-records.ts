import { join } from 'node:path';
import {
  Layout,
  pack,
  readNumber,
  salvageRecords,
  salvageSegment,
  withScratchStore,
  withSnapshot,
} from '@pawl/journal';
import type { JournalRecord, Reader, Write } from '@pawl/journal';
import { UploadFetcher } from './fetch-uploads';
import type { Salvage } from './salvage';

const COMMIT = { bytes: 4 * 1024 * 1024, records: 4096 };

/** The records that were salvaged from a damaged directory, sorted on disk. It may have holes. */
export class SalvagedRecords {
  private constructor(private readonly reader: Reader) {}

  /** Lends all that can be read above offset `after`. */
  static of<T>(
    { path, workspace, staged, objectStore }: Salvage,
    after: number,
    use: (salvaged: SalvagedRecords) => Promise<T>,
  ): Promise<T> {
    return withScratchStore(async (store) => {
      const writes: Write[] = [];
      let bytes = 0;
      const fetched = join(staged, Layout.archive);
      const uploads = new UploadFetcher(objectStore, join(path, Layout.archive), fetched);
      async function keep(record: JournalRecord): Promise<void> {
        const { offset, stream, payload } = record;
        if (offset <= after) return;
        uploads.note(record);
        writes.push({ kind: 'put', key: pack(offset), value: pack(stream, payload) });
        if ((bytes += payload.length) < COMMIT.bytes && writes.length < COMMIT.records) return;
        bytes = 0;
        await store.commit(writes.splice(0));
      }
      await salvageRecords(path, workspace, after, keep);
      for await (const name of uploads.fetchAll()) await salvageSegment(fetched, name, keep);
      await store.commit(writes);
      return withSnapshot(store, (reader) => use(new SalvagedRecords(reader)));
    }, workspace);
  }

  async *after(offset: number): AsyncGenerator<JournalRecord, void> {
    const range = { start: pack(offset + 1), end: pack(Number.MAX_SAFE_INTEGER) };
    for await (const { key, value } of this.reader.scan(range, { readAhead: 8 })) {
      const nameEnd = value.indexOf(0);
      yield {
        offset: readNumber(key),
        stream: value.toString('utf8', 0, nameEnd),
        payload: value.subarray(nameEnd + 1),
      };
    }
  }
}
