import { pack, readNumber, Space, under } from './keys';
import type { Reader, Write } from './store';

/** Where a stream stands. It is written with every commit that adds to the stream. */
export interface StreamTotals {
  readonly lastOffset: number;
  /** Payload bytes ever appended. */
  readonly bytes: number;
}

export type Streams = ReadonlyMap<string, StreamTotals>;

export function putStream(stream: string, { lastOffset, bytes }: StreamTotals): Write {
  return { kind: 'put', key: pack(Space.streams, stream), value: pack(lastOffset, bytes) };
}

export async function readStreams(reader: Reader): Promise<Streams> {
  const streams = new Map<string, StreamTotals>();
  for await (const { key, value } of reader.scan(under(Space.streams))) {
    const stream = key.toString('utf8', Space.streams.length, key.length - 1);
    streams.set(stream, { lastOffset: readNumber(value, 0), bytes: readNumber(value) });
  }
  return streams;
}

export function lastOffsetOf(streams: Streams): number {
  return Math.max(0, ...Array.from(streams.values(), ({ lastOffset }) => lastOffset));
}
