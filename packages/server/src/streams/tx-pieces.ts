import type { Chain } from '@pawl/node';
import { STREAM_CHUNK_BYTES, STREAM_READ_BYTES } from '../limits';
import { formatEvent, formatEventHead } from './event-stream';
import { encodeText, type Piece } from './feed';

const TXS_PER_READ = 4000;
const BATCHES_PER_READ = 100;

/** Transactions as JSON with commas between, and where each one starts, so that any range of them is an event. */
export interface TxChunk extends Piece {
  readonly end: number;
  readonly offsets: readonly number[];
}

export interface BatchPiece extends Piece {
  readonly end: number;
}

/** One large read, cut into small chunks, since a subscriber that stalls keeps hold of the one that it has. */
export async function readTxChunks(chain: Chain, from: number): Promise<TxChunk[]> {
  const { txs, next } = await chain.txs({ from, limit: TXS_PER_READ, maxBytes: STREAM_READ_BYTES });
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

export function txsEvent(
  { position, bytes, offsets }: TxChunk,
  start: number,
  end: number,
): (string | Buffer)[] {
  const withComma = bytes.subarray(offsets[start - position], offsets[end - position]);
  return [`${formatEventHead('txs', end)}[`, withComma.subarray(0, -1), ']\n\n'];
}

export async function readBatchPieces(chain: Chain, from: number): Promise<BatchPiece[]> {
  const { batches } = await chain.batches({ from, limit: BATCHES_PER_READ });
  return batches.map((batch) => ({
    position: batch.number,
    end: batch.end,
    bytes: encodeText(formatEvent('batch', batch)),
  }));
}
