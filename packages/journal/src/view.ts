import { DamageError } from './errors';
import { pack, readNumber, Space } from './keys';
import type { Entry, KeyRange, Reader, ScanOptions } from './store';
import type { Streams } from './streams';

export interface JournalRecord {
  /** Its place among all records: from 1, without gaps. */
  readonly offset: number;
  readonly stream: string;
  readonly payload: Buffer;
}

export function eventKey(stream: string, offset: number): Buffer {
  return pack(Space.events, stream, offset);
}

/** The journal as it stood at one durable offset. It shows nothing later. */
export class View implements Reader {
  constructor(
    private readonly reader: Reader,
    readonly offset: number,
    readonly streams: Streams,
  ) {}

  async get(key: Uint8Array): Promise<Buffer | null> {
    const [value = null] = await this.reader.getMany([key]);
    return value;
  }

  getMany(keys: readonly Uint8Array[]): Promise<(Buffer | null)[]> {
    return this.reader.getMany(keys);
  }

  scan(range: KeyRange, options?: ScanOptions): AsyncIterable<Entry> {
    return this.reader.scan(range, options);
  }

  /** The records at offsets that are known to be in `stream`. */
  async records(stream: string, offsets: readonly number[]): Promise<JournalRecord[]> {
    const payloads = await this.getMany(offsets.map((offset) => eventKey(stream, offset)));
    return offsets.map((offset, i) => {
      const payload = payloads[i];
      if (!payload) throw new DamageError(`The journal has no event at offset ${offset} of "${stream}"`);
      return { offset, stream, payload };
    });
  }

  /** One stream's records with offsets above `after`, in order. */
  async *scanStream(stream: string, after: number): AsyncGenerator<JournalRecord, void> {
    const range = { start: eventKey(stream, after + 1), end: eventKey(stream, this.offset + 1) };
    for await (const { key, value } of this.scan(range))
      yield { offset: readNumber(key), stream, payload: value };
  }

  /** All records with offsets above `after`, in order. A gap is damage. */
  async *scanAll(after: number): AsyncGenerator<JournalRecord, void> {
    const active = [...this.streams].filter(([, { lastOffset }]) => lastOffset > after);
    const scans = active.map(([stream]) => this.scanStream(stream, after));
    const upcoming = new Map<number, [JournalRecord, AsyncGenerator<JournalRecord, void>]>();
    const advance = async (scan: AsyncGenerator<JournalRecord, void>): Promise<void> => {
      const { done, value } = await scan.next();
      if (!done) upcoming.set(value.offset, [value, scan]);
    };
    try {
      for (const scan of scans) await advance(scan);
      for (let offset = after + 1; offset <= this.offset; offset++) {
        const next = upcoming.get(offset);
        if (!next) throw new DamageError(`The journal has no event at offset ${offset}`);
        upcoming.delete(offset);
        yield next[0];
        await advance(next[1]);
      }
    } finally {
      for (const scan of scans) await scan.return();
    }
  }
}
