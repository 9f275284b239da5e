import { LRUCache } from 'lru-cache';
import { DamageError, SegmentError } from '../errors';
import type { JournalRecord } from '../record';
import type { FileReader, Files } from './files';
import type { Objects } from './objects';
import { lossMarkerName, segmentName, type OffsetRange, type Segment } from './segment';
import { RecordDigest, SegmentFile, writeSegmentFile, type Frame } from './segment-file';
import type { Upload } from './upload';

const CACHED = { indexedFrames: 32_768, frameBytes: 16 * 1024 * 1024 };
/** Roughly what a cached record holds besides its payload. */
const RECORD_OVERHEAD_BYTES = 200;
const COPY_BYTES = 1024 * 1024;

/** What is wrong with a segment, and which of its offsets cannot be read. */
export interface SegmentFault {
  readonly error: SegmentError;
  readonly unreadable: readonly OffsetRange[];
}

/** The segment files of a journal. One that is not on the disk is read from the object store, if it was uploaded. */
export class Archive {
  private readonly opened = new LRUCache<string, SegmentFile>({
    maxSize: CACHED.indexedFrames,
    sizeCalculation: ({ index }) => index.frames.length + 8,
  });
  private readonly frames = new LRUCache<Frame, JournalRecord[]>({
    maxSize: CACHED.frameBytes,
    sizeCalculation: (records) =>
      records.reduce((bytes, { payload }) => bytes + payload.length + RECORD_OVERHEAD_BYTES, 0),
  });

  constructor(
    private readonly files: Files,
    readonly objects: Objects | null = null,
    /** From the newest view, since a file may be uploaded and removed while an older one is in use. */
    readonly uploadOf: (stream: string, range: OffsetRange) => Promise<Upload | null> = async () => null,
  ) {}

  /** Resolves once the file is durable under its name. With a `digest`, other records than expected are damage. */
  async write(
    stream: string,
    range: OffsetRange & { readonly digest?: string },
    records: AsyncIterable<JournalRecord>,
  ): Promise<Segment> {
    // One for each stream, so a crash leaves at most one behind and the next try replaces it.
    const temporary = `${encodeURIComponent(stream)}.tmp`;
    const file = await this.files.create(temporary);
    let segment: Segment;
    try {
      segment = await writeSegmentFile(file, stream, records);
      await file.sync();
    } finally {
      await file.close();
    }
    const { first, last, digest = segment.digest } = range;
    if (segment.first !== first || segment.last !== last || segment.digest !== digest)
      throw new DamageError(`The events ${first} to ${last} of "${stream}" are not those to be archived`);
    await this.files.rename(temporary, segmentName(stream, segment));
    await this.files.syncDirectory();
    return segment;
  }

  /** The records at these offsets, where the segment has them. */
  async pick(stream: string, segment: Segment, offsets: readonly number[]): Promise<JournalRecord[]> {
    const wanted = new Set(offsets);
    const picked: JournalRecord[] = [];
    try {
      const file = await this.open(stream, segment);
      for (const frame of file.index.frames) {
        if (!offsets.some((offset) => offset >= frame.first && offset <= frame.last)) continue;
        const records = this.frames.get(frame) ?? (await file.records(frame));
        this.frames.set(frame, records);
        for (const record of records) if (wanted.has(record.offset)) picked.push(record);
      }
    } catch (error) {
      throw await this.explain(error, stream, segment);
    }
    return picked;
  }

  /** The records above `after`. It leaves the cache alone, and checks the digest if it reads them all. */
  async *scan(stream: string, segment: Segment, after: number): AsyncGenerator<JournalRecord, void> {
    const digest = after < segment.first ? new RecordDigest() : null;
    try {
      const file = await this.open(stream, segment);
      for (const frame of file.index.frames.filter(({ last }) => last > after)) {
        const records = await file.records(frame);
        for (const record of records) digest?.add(record);
        if (digest && frame.last === segment.last && digest.hex() !== segment.digest)
          throw new SegmentError(file.name, 'damaged', 'its records do not match their digest');
        yield* records.filter(({ offset }) => offset > after);
      }
    } catch (error) {
      throw await this.explain(error, stream, segment);
    }
  }

  /** The file as it is, a piece at a time: each checked, unless its damage was accepted. */
  async *bytes(stream: string, segment: Segment): AsyncGenerator<Buffer, void> {
    if (await this.isGivenUp(stream, segment))
      return yield* this.uncheckedBytes(segmentName(stream, segment));
    this.opened.delete(segmentName(stream, segment)); // Opening is what checks its index.
    try {
      yield* (await this.open(stream, segment)).bytes();
    } catch (error) {
      throw await this.explain(error, stream, segment);
    }
  }

  /** The names in the directory, of segments or not. */
  list(): Promise<string[]> {
    return this.files.list();
  }

  /** Null unless the file is on the disk. */
  localSize(stream: string, range: OffsetRange): Promise<number | null> {
    return this.files.size(segmentName(stream, range));
  }

  async isPresent(stream: string, range: OffsetRange): Promise<boolean> {
    return (await this.localSize(stream, range)) !== null;
  }

  async isGivenUp(stream: string, range: OffsetRange): Promise<boolean> {
    return (await this.files.size(lossMarkerName(stream, range))) !== null;
  }

  /** Reads all of a segment. Null if it is whole. It rejects if the object store does not answer. */
  async examine(stream: string, segment: Segment): Promise<SegmentFault | null> {
    try {
      for await (const record of this.scan(stream, segment, 0)) void record;
      return null;
    } catch (error) {
      if (!isFault(error)) throw error;
      const file = await this.open(stream, segment).catch(nullUnlessUnreachable);
      const unreadable: OffsetRange[] = [];
      for (const frame of file?.index.frames ?? [])
        if (!(await file?.records(frame).catch(nullUnlessUnreachable))) unreadable.push(frame);
      return { error, unreadable: unreadable.length > 0 ? unreadable : [segment] };
    }
  }

  private async *uncheckedBytes(name: string): AsyncGenerator<Buffer, void> {
    for (let at = 0; ; at += COPY_BYTES) {
      const piece = await this.files.read(name, at, COPY_BYTES);
      if (!piece?.length) return;
      yield piece;
    }
  }

  /** Looks for the file every time, so that one that was moved away is missed at once. */
  private async open(stream: string, segment: Segment): Promise<SegmentFile> {
    const name = segmentName(stream, segment);
    const known = this.opened.get(name);
    const reader = this.readerOf(stream, segment);
    if (known && known.size === (await reader.size(name))) return known;
    const file = await SegmentFile.open(reader, name);
    if (file.index.stream !== stream || file.index.digest !== segment.digest)
      throw new SegmentError(name, 'damaged', 'it holds other events than this journal archived');
    this.opened.set(name, file);
    return file;
  }

  /** Each read looks on the disk first, so a file may be removed in the middle of a scan. */
  private readerOf(stream: string, range: OffsetRange): FileReader {
    const { files, objects } = this;
    if (!objects) return files;
    const stored = async (at: number, length: number): Promise<Buffer | null> => {
      const upload = await this.uploadOf(stream, range);
      return upload && objects.read(upload, at, length);
    };
    return {
      size: async (name) => (await files.size(name)) ?? (await this.uploadOf(stream, range))?.size ?? null,
      read: async (name, at, length) => (await files.read(name, at, length)) ?? stored(at, length),
    };
  }

  private async explain(error: unknown, stream: string, segment: Segment): Promise<unknown> {
    if (!isFault(error)) return error;
    const { segment: name, reason, detail } = error;
    this.opened.delete(name);
    if (await this.isGivenUp(stream, segment)) {
      this.objects?.forgive(stream, segment);
      return new SegmentError(name, 'lost');
    }
    const upload = await this.uploadOf(stream, segment);
    if (upload && reason === 'missing') return new SegmentError(name, 'in an object store', upload.url);
    if (upload && reason === 'damaged')
      return new SegmentError(
        name,
        reason,
        detail,
        `Move it away, so that its copy in ${upload.url} is read`,
      );
    return error;
  }
}

/** A store that does not answer says nothing about a file. */
function isFault(error: unknown): error is SegmentError {
  return error instanceof SegmentError && error.reason !== 'unreachable';
}

function nullUnlessUnreachable(error: unknown): null {
  if (error instanceof SegmentError && error.reason === 'unreachable') throw error;
  return null;
}
