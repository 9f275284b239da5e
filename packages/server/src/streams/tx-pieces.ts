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

/**
 * Near an archive file that is away or damaged, it reads one batch at a time. So a subscriber gets every whole batch
 * before that file, and is refused where it resumes. It could do nothing with a part of a batch but ask again.
 */
async function readAhead<Page>(
  chain: Chain,
  from: number,
  read: (page: { from: number; limit: number; maxBytes: number }) => Promise<Page>,
): Promise<Page> {
  try {
    return await read({ from, limit: TXS_PER_READ, maxBytes: STREAM_READ_BYTES });
  } catch (error) {
    if (!(error instanceof PawlError) || !['pruned', 'internal', 'unavailable'].includes(error.code))
      throw error;
    const latest = await chain.batch('latest');
    const { end } = await chain.batch(await firstBatchReaching(chain, from + 1, latest.number));
    if (end <= from || end - from >= TXS_PER_READ) throw error;
    return read({ from, limit: end - from, maxBytes: STREAM_READ_BYTES });
  }
}

/** Each transaction has a comma after it. */
async function readJsonChunks(chain: Chain, from: number): Promise<TxChunk[]> {
  const { txs, next } = await readAhead(chain, from, (page) => chain.txs(page));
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
  const frames = await readAhead(chain, from, (page) => chain.frames(page));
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

/** The number of the first batch that ends at or after `index`, given that `latest` does. */
export async function firstBatchReaching(chain: Chain, index: number, latest: number): Promise<number> {
  let [low, high] = [0, latest];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((await chain.batch(middle)).end >= index) high = middle;
    else low = middle + 1;
  }
  return low;
}
