// A segment file: a line that names the format, LZ4 frames of records, an index, and the index's length and CRC-32.
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
// A frame takes well under a millisecond, and the calls that use other threads hold on to far more memory.
import { compressSync, uncompressSync } from 'lz4-napi';
import { SegmentError } from '../errors';
import { NUMBER_BYTES, readNumber, writeNumber } from '../keys';
import type { JournalRecord } from '../record';
import type { FileReader, FileWriter } from './files';
import type { OffsetRange, Segment } from './segment';

const MAGIC = Buffer.from('pawl segment 1\n');
const FOOTER_BYTES = 8;
const RECORD_HEADER_BYTES = NUMBER_BYTES + 4;
/** A frame closes at this size. It is the least that is read to get one record. */
const FRAME_BYTES = 256 * 1024;
const MAX_INDEX_BYTES = 16 * 1024 * 1024;

export interface Frame extends OffsetRange {
  readonly at: number;
  readonly length: number;
  /** Of the compressed bytes. */
  readonly crc: number;
}

export interface SegmentIndex extends Segment {
  readonly stream: string;
  readonly frames: readonly Frame[];
}

/** The digest of a segment, over the very bytes that its frames hold. */
export class RecordDigest {
  private readonly hash = createHash('sha256');

  add({ offset, payload }: JournalRecord): [header: Buffer, payload: Buffer] {
    const header = Buffer.allocUnsafe(RECORD_HEADER_BYTES);
    writeNumber(header, offset, 0);
    header.writeUInt32BE(payload.length, NUMBER_BYTES);
    this.hash.update(header).update(payload);
    return [header, payload];
  }

  hex(): string {
    return this.hash.digest('hex');
  }
}

/** Writes at least one record, a frame at a time. Syncing is left to the caller. */
export async function writeSegmentFile(
  file: FileWriter,
  stream: string,
  records: AsyncIterable<JournalRecord>,
): Promise<Segment> {
  const digest = new RecordDigest();
  const frames: Frame[] = [];
  let at = MAGIC.length;
  let bytes = 0;
  await file.write(MAGIC);
  for await (const group of framesOf(records)) {
    const packed = compressSync(Buffer.concat(group.records.flatMap((record) => digest.add(record))));
    frames.push({ first: group.first, last: group.last, at, length: packed.length, crc: crc32(packed) });
    await file.write(packed);
    at += packed.length;
    bytes += group.bytes;
  }
  const [first, last] = [frames[0]?.first, frames.at(-1)?.last];
  if (first === undefined || last === undefined) throw new Error('A segment holds at least one record');

  const segment = { first, last, bytes, digest: digest.hex() };
  const index = Buffer.from(JSON.stringify({ stream, ...segment, frames } satisfies SegmentIndex));
  await file.write(Buffer.concat([index, footerOf(index)]));
  return segment;
}

interface Group extends OffsetRange {
  readonly records: readonly JournalRecord[];
  readonly bytes: number;
}

async function* framesOf(source: AsyncIterable<JournalRecord>): AsyncGenerator<Group, void> {
  let records: JournalRecord[] = [];
  let [first, last, bytes] = [0, 0, 0];
  for await (const record of source) {
    if (records.push(record) === 1) first = record.offset;
    last = record.offset;
    bytes += record.payload.length;
    if (bytes < FRAME_BYTES) continue;
    yield { first, last, records, bytes };
    records = [];
    bytes = 0;
  }
  if (records.length > 0) yield { first, last, records, bytes };
}

function footerOf(index: Buffer): Buffer {
  const footer = Buffer.allocUnsafe(FOOTER_BYTES);
  footer.writeUInt32BE(index.length, 0);
  footer.writeUInt32BE(crc32(index), 4);
  return footer;
}

/** Reads one segment file. Nothing is parsed or decompressed before its checksum holds. */
export class SegmentFile {
  private constructor(
    private readonly files: FileReader,
    readonly name: string,
    readonly size: number,
    readonly index: SegmentIndex,
  ) {}

  static async open(files: FileReader, name: string): Promise<SegmentFile> {
    const size = await files.size(name);
    if (size === null) throw new SegmentError(name, 'missing');
    const room = size - MAGIC.length - FOOTER_BYTES;
    if (room <= 0 || !MAGIC.equals(await readExactly(files, name, 0, MAGIC.length)))
      throw new SegmentError(name, 'damaged', 'it does not begin as a segment does');
    const footer = await readExactly(files, name, size - FOOTER_BYTES, FOOTER_BYTES);
    const length = Math.min(footer.readUInt32BE(0), room, MAX_INDEX_BYTES);
    const text = await readExactly(files, name, size - FOOTER_BYTES - length, length);
    const index = footer.equals(footerOf(text)) ? parseIndex(text, size) : null;
    if (!index) throw new SegmentError(name, 'damaged', 'it is cut short, or its index fails its checksum');
    return new SegmentFile(files, name, size, index);
  }

  async records(frame: Frame): Promise<JournalRecord[]> {
    const packed = await this.packed(frame);
    const records = await unpack(packed, this.index.stream).catch(() => []);
    if (records[0]?.offset !== frame.first || records.at(-1)?.offset !== frame.last)
      throw this.damaged(frame, 'does not hold what the index says');
    return records;
  }

  /** The whole file, a checked piece at a time. */
  async *bytes(): AsyncGenerator<Buffer, void> {
    let at = MAGIC.length;
    yield MAGIC;
    for (const frame of this.index.frames) {
      yield await this.packed(frame);
      at += frame.length;
    }
    yield await readExactly(this.files, this.name, at, this.size - at);
  }

  private async packed(frame: Frame): Promise<Buffer> {
    const packed = await readExactly(this.files, this.name, frame.at, frame.length);
    if (crc32(packed) !== frame.crc) throw this.damaged(frame, 'fails its checksum');
    return packed;
  }

  private damaged({ first, last }: Frame, how: string): SegmentError {
    return new SegmentError(this.name, 'damaged', `the frame with offsets ${first} to ${last} ${how}`);
  }
}

async function readExactly(files: FileReader, name: string, at: number, length: number): Promise<Buffer> {
  const bytes = await files.read(name, at, length);
  if (!bytes) throw new SegmentError(name, 'missing');
  if (bytes.length < length) throw new SegmentError(name, 'damaged', 'it is cut short');
  return bytes;
}

/** Null unless the frames lie end to end inside the file, and their offsets rise. */
function parseIndex(text: Buffer, fileBytes: number): SegmentIndex | null {
  try {
    const index = JSON.parse(text.toString()) as SegmentIndex;
    let [at, last] = [MAGIC.length, 0];
    for (const frame of index.frames) {
      const counts = [frame.first - last, frame.last - frame.first + 1, frame.length];
      if (frame.at !== at || !counts.every((count) => Number.isSafeInteger(count) && count > 0)) return null;
      [at, last] = [at + frame.length, frame.last];
    }
    const fits = at + text.length + FOOTER_BYTES === fileBytes && last === index.last;
    return fits && typeof index.stream === 'string' ? index : null;
  } catch {
    return null;
  }
}

/** LZ4 cannot expand by more, so a larger declared size is not worth allocating. */
const MAX_EXPANSION = 255;

async function unpack(packed: Buffer, stream: string): Promise<JournalRecord[]> {
  if (packed.readUInt32LE(0) > packed.length * MAX_EXPANSION) return [];
  const plain = uncompressSync(packed);
  const records: JournalRecord[] = [];
  for (let at = 0; at < plain.length;) {
    const start = at + RECORD_HEADER_BYTES;
    const end = start + plain.readUInt32BE(at + NUMBER_BYTES);
    if (end > plain.length) return [];
    records.push({ offset: readNumber(plain, at), stream, payload: plain.subarray(start, end) });
    at = end;
  }
  return records;
}
