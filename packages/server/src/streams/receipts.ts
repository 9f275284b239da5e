import { receiptsIn, type Chain, type ReceiptRun } from '@pawl/node';
import { STREAM_CHUNK_BYTES, STREAM_READ_BYTES } from '../backpressure/limits';
import type { Call } from '../http/call';
import { formatEvent, formatEventHead, formatPosition, streamEvents } from './event-stream';
import { encodeText, type Piece } from './feed';

interface ReceiptPiece extends Piece {
  readonly end: number;
}

export async function streamReceipts(call: Call, from: number | undefined, topic?: string): Promise<void> {
  const { chain } = call;
  const executed = (): number => chain.progress().executed;
  const pieceAt = (index: number): Promise<ReceiptPiece> =>
    call.services.feed.get(chain.name, `receipts ${JSON.stringify(topic)}`, index, () =>
      readPieces(chain, index, topic),
    );

  let next = from ?? executed();
  // While a refusal can still be a status: the archive file may be gone, or the chain may seal no blocks.
  await (next < executed() ? pieceAt(next) : chain.block('latest'));

  await streamEvents(call, async (stream) => {
    if (from === undefined) await stream.write(formatPosition(next));
    while (await stream.until(() => executed() > next)) {
      const { bytes, end } = await pieceAt(next);
      await stream.write(bytes);
      next = end;
    }
  });
}

async function readPieces(chain: Chain, from: number, topic: string | undefined): Promise<ReceiptPiece[]> {
  const runs = await chain.receiptRuns(from, STREAM_READ_BYTES);
  const pieces: ReceiptPiece[] = [];
  let [text, position, sentTo] = ['', from, from];
  function cut(end: number): void {
    if (sentTo < end) text += formatEvent('skipped', { next: end }, end);
    pieces.push({ position, end, bytes: encodeText(text) });
    [text, position, sentTo] = ['', end, end];
  }
  for (const run of runs) {
    await chain.turns.take({ items: run.results.length });
    for (const { index, json } of receiptsIn(run, topic)) {
      text += `${formatEventHead('receipt', (sentTo = index + 1))}${json}\n\n`;
      if (text.length >= STREAM_CHUNK_BYTES) cut(sentTo);
    }
  }
  const { end } = runs.at(-1) as ReceiptRun;
  if (position < end) cut(end);
  return pieces;
}
