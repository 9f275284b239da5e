import { pack, readNumber, salvageRecords, withScratchStore, withSnapshot } from '@pawl/journal';
import type { JournalRecord, Reader, Write } from '@pawl/journal';

const COMMIT = { bytes: 4 * 1024 * 1024, records: 4096 };

/** The records that were salvaged from a damaged directory, sorted on disk. It may have holes. */
export class SalvagedRecords {
  private constructor(private readonly reader: Reader) {}

  /** Lends all that can be read above offset `after`. */
  static of<T>(
    data: string,
    workspace: string,
    after: number,
    use: (salvaged: SalvagedRecords) => Promise<T>,
  ): Promise<T> {
    return withScratchStore(async (store) => {
      const writes: Write[] = [];
      let bytes = 0;
      await salvageRecords(data, workspace, after, async ({ offset, stream, payload }) => {
        writes.push({ kind: 'put', key: pack(offset), value: pack(stream, payload) });
        if ((bytes += payload.length) < COMMIT.bytes && writes.length < COMMIT.records) return;
        bytes = 0;
        await store.commit(writes.splice(0));
      });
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
