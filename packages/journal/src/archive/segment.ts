import { eventKey, NUMBER_BYTES, pack, readNumber, Space, under } from '../keys';
import type { Reader, ScanOptions, Write } from '../store';

/** Offsets from `first` to `last`, both included. */
export interface OffsetRange {
  readonly first: number;
  readonly last: number;
}

/** All the records of one stream in a range of offsets, kept in one file. */
export interface Segment extends OffsetRange {
  /** The size of their payloads. */
  readonly bytes: number;
  /** SHA-256 of the records as a frame holds them, so it does not depend on framing or compression. */
  readonly digest: string;
}

/** Enough for 2^53, so names sort as offsets do. */
const OFFSET_DIGITS = 16;

export function segmentName(stream: string, { first, last }: OffsetRange): string {
  const digits = (offset: number): string => String(offset).padStart(OFFSET_DIGITS, '0');
  return `${encodeURIComponent(stream)}.${digits(first)}-${digits(last)}.seg`;
}

/** Null unless `segmentName` could have made it. */
export function parseSegmentName(name: string): OffsetRange | null {
  const match = /^[\w%.!~*'()-]{1,200}\.(\d{16})-(\d{16})\.seg$/.exec(name);
  return match && { first: Number(match[1]), last: Number(match[2]) };
}

/** An empty file of this name records that an operator accepted the loss of what the segment cannot give. */
export function lossMarkerName(stream: string, range: OffsetRange): string {
  return `${segmentName(stream, range)}.lost`;
}

/** The commit that hands a range over to its segment, whose file must be durable by then. */
export function archiveWrites(stream: string, { first, last, bytes, digest }: Segment): Write[] {
  return [
    {
      kind: 'put',
      key: pack(Space.segments, stream, last),
      value: pack(first, bytes, Buffer.from(digest, 'hex')),
    },
    { kind: 'deleteRange', start: eventKey(stream, first), end: eventKey(stream, last + 1) },
  ];
}

/** The stream's segments that reach above `after`, in order. With `below`, only those that end below it. */
export async function* scanSegments(
  reader: Reader,
  stream: string,
  after: number,
  { below, ...options }: ScanOptions & { readonly below?: number } = {},
): AsyncGenerator<Segment, void> {
  const end =
    below === undefined ? under(pack(Space.segments, stream)).end : pack(Space.segments, stream, below);
  const start = pack(Space.segments, stream, after + 1);
  for await (const { key, value } of reader.scan({ start, end }, options)) {
    yield {
      first: readNumber(value, 0),
      last: readNumber(key),
      bytes: readNumber(value, NUMBER_BYTES),
      digest: value.toString('hex', 2 * NUMBER_BYTES),
    };
  }
}
