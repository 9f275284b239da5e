import type { Archive } from './archive/archive';
import { scanSegments, type OffsetRange, type Segment } from './archive/segment';
import { readUpload, uploadKey, type Upload } from './archive/upload';
import { DamageError } from './errors';
import { eventKey, readNumber, Space, under } from './keys';
import type { JournalRecord } from './record';
import type { Entry, KeyRange, Reader, ScanOptions } from './store';
import type { Streams } from './streams';

/** Few, since a record may be large and `scanAll` reads every stream at once. */
const RECORDS_AHEAD = 8;

/** The journal as it stood at one durable offset. It shows nothing later, and hides where a record is kept. */
export class View implements Reader {
  constructor(
    private readonly reader: Reader,
    readonly offset: number,
    readonly streams: Streams,
    readonly archive: Archive,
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

  /** The stream's segments that reach above `after`, in order. */
  segments(stream: string, after = 0): AsyncGenerator<Segment, void> {
    return scanSegments(this.reader, stream, after);
  }

  /** The stream's last segments that end below an offset, newest first. */
  segmentsBelow(stream: string, below: number, limit: number): AsyncGenerator<Segment, void> {
    return scanSegments(this.reader, stream, 0, { below, limit, reverse: true });
  }

  /** The stream's segment that holds this offset, or else the first above it. */
  async segmentAt(stream: string, offset: number): Promise<Segment | null> {
    for await (const segment of scanSegments(this.reader, stream, offset - 1, { limit: 1 })) return segment;
    return null;
  }

  /** Null unless the segment has been uploaded. */
  async uploadOf(stream: string, range: OffsetRange): Promise<Upload | null> {
    const key = uploadKey(stream, range);
    const value = await this.get(key);
    return value && readUpload({ key, value });
  }

  /** The oldest upload of the first stream that has any. */
  async firstUpload(): Promise<Upload | null> {
    for await (const entry of this.scan(under(Space.uploads), { limit: 1 })) return readUpload(entry);
    return null;
  }

  /** The records at offsets that are known to be in `stream`. */
  async records(stream: string, offsets: readonly number[]): Promise<JournalRecord[]> {
    const payloads = await this.getMany(offsets.map((offset) => eventKey(stream, offset)));
    const archived = await this.archivedPayloads(
      stream,
      offsets.filter((_, i) => !payloads[i]),
    );
    return offsets.map((offset, i) => {
      const payload = payloads[i] ?? archived.get(offset);
      if (!payload) throw new DamageError(`The journal has no event at offset ${offset} of "${stream}"`);
      return { offset, stream, payload };
    });
  }

  /** One stream's records with offsets above `after`, in order. */
  async *scanStream(stream: string, after: number): AsyncGenerator<JournalRecord, void> {
    for await (const segment of this.segments(stream, after)) {
      yield* this.archive.scan(stream, segment, after);
      after = segment.last;
    }
    const range = { start: eventKey(stream, after + 1), end: eventKey(stream, this.offset + 1) };
    for await (const { key, value } of this.scan(range, { readAhead: RECORDS_AHEAD }))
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

  private async archivedPayloads(stream: string, offsets: readonly number[]): Promise<Map<number, Buffer>> {
    const payloads = new Map<number, Buffer>();
    let left = offsets.toSorted((a, b) => a - b);
    while (left[0] !== undefined) {
      const segment = await this.segmentAt(stream, left[0]);
      // If the right segment's row is lost, this is its neighbour.
      if (!segment || segment.first > left[0]) break;
      const { last } = segment;
      const inside = left.filter((offset) => offset <= last);
      for (const { offset, payload } of await this.archive.pick(stream, segment, inside))
        payloads.set(offset, payload);
      left = left.slice(inside.length);
    }
    return payloads;
  }
}
