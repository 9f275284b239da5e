import type { Chain } from '@pawl/node';
import { frameCount, PawlError, sliceFrames } from '@pawl/protocol';
import { STREAM_CHUNK_BYTES, STREAM_READ_BYTES } from '../backpressure/limits';
import { formatEvent, formatEventHead } from './event-stream';
import { encodeText, type Piece } from './feed';

const TXS_PER_READ = 4000;
const BATCHES_PER_READ = 100;
/** Up to this size, a copy for each subscriber costs less than an event in three writes. */
const COPIED_BYTES = 4096;
/** Base64 adds a third. */
const FRAME_CHUNK_BYTES = (STREAM_CHUNK_BYTES * 3) / 4;

/** Encoded transactions, and where each one starts, so that any range of them is an event. */
export interface TxChunk extends Piece {
  readonly end: number;
  readonly offsets: ArrayLike<number>;
}

export interface TxEncoding {
  readonly name: string;
  /** One large read, cut into small chunks, since a subscriber that stalls keeps hold of the one that it has. */
  read(chain: Chain, from: number): Promise<TxChunk[]>;
  event(chunk: TxChunk, start: number, end: number): (string | Buffer)[];
}

export interface BatchPiece extends Piece {
  readonly end: number;
}

export const AS_JSON: TxEncoding = {
  name: 'txs',
  read: readJsonChunks,
  event(chunk, start, end) {
    const [head, items, tail] = [
      `${formatEventHead('txs', end)}[`,
      bytesOf(chunk, start, end).subarray(0, -1),
      ']\n\n',
    ];
    return items.length <= COPIED_BYTES ? [head + items.toString('latin1') + tail] : [head, items, tail];
  },
};

/** Bodies alone, for a subscriber that computes ids and chain hashes anyway. */
export const PACKED: TxEncoding = {
  name: 'packed',
  read: readFrameChunks,
  event: (chunk, start, end) => [
    `${formatEventHead('packed', end)}{"start":${start},"frames":"${bytesOf(chunk, start, end).toString('base64')}"}\n\n`,
  ],
};

function bytesOf({ position, bytes, offsets }: TxChunk, start: number, end: number): Buffer {
  return bytes.subarray(offsets[start - position], offsets[end - position]);
}

/** Stops short of an archive file that is away, so that a subscriber still gets all that comes before it. */
async function readAhead<Page>(read: (limit: number) => Promise<Page>): Promise<Page> {
  for (let limit = TXS_PER_READ; ; limit = Math.ceil(limit / 2)) {
    try {
      return await read(limit);
    } catch (error) {
      if (limit === 1 || !(error instanceof PawlError) || error.code !== 'pruned') throw error;
    }
  }
}

/** Each transaction has a comma after it. */
async function readJsonChunks(chain: Chain, from: number): Promise<TxChunk[]> {
  const { txs, next } = await readAhead((limit) => chain.txs({ from, limit, maxBytes: STREAM_READ_BYTES }));
  const chunks: TxChunk[] = [];
  let text = '';
  let offsets = [0];
  for (const tx of txs) {
    text += `${JSON.stringify(tx)},`; // All ASCII, so lengths are byte counts.
    offsets.push(text.length);
    const end = tx.index + 1;
    if (text.length < STREAM_CHUNK_BYTES && end < next) continue;
    chunks.push({ position: chunks.at(-1)?.end ?? from, end, bytes: encodeText(text), offsets });
    text = '';
    offsets = [0];
  }
  return chunks;
}

async function readFrameChunks(chain: Chain, from: number): Promise<TxChunk[]> {
  const frames = await readAhead((limit) => chain.frames({ from, limit, maxBytes: STREAM_READ_BYTES }));
  const chunks: TxChunk[] = [];
  for (let first = 0, end = 1; end <= frameCount(frames); end++) {
    const length = (frames.starts[end] as number) - (frames.starts[first] as number);
    if (length < FRAME_CHUNK_BYTES && end < frameCount(frames)) continue;
    const { bytes, starts } = sliceFrames(frames, first, end);
    chunks.push({
      position: from + first,
      end: from + end,
      bytes: Buffer.from(new Uint8Array(bytes).buffer),
      offsets: starts,
    });
    first = end;
  }
  return chunks;
}

/** A whole `txs` event. */
export async function readLoneTx(chain: Chain, index: number): Promise<Piece[]> {
  const { txs, next } = await chain.txs({ from: index, limit: 1 });
  return [{ position: index, bytes: encodeText(formatEvent('txs', txs, next)) }];
}

export async function readBatchPieces(chain: Chain, from: number): Promise<BatchPiece[]> {
  const { batches } = await chain.batches({ from, limit: BATCHES_PER_READ });
  return batches.map((batch) => ({
    position: batch.number,
    end: batch.end,
    bytes: encodeText(formatEvent('batch', batch)),
  }));
}
