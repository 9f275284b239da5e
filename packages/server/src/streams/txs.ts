import type { Call } from '../http/call';
import { formatPosition, streamEvents } from './event-stream';
import { AS_JSON, firstBatchReaching, PACKED, readBatchPieces, readLoneTx } from './tx-pieces';
import type { BatchPiece, TxChunk } from './tx-pieces';

/** History and live are one loop over two cursors, so there is no seam at which to lose or repeat anything. */
export async function streamTxs(call: Call, from: number | undefined, packed = false): Promise<void> {
  const { chain } = call;
  const { feed } = call.services;
  const encoding = packed ? PACKED : AS_JSON;
  const chunkAt = (index: number): Promise<TxChunk> =>
    feed.get(chain.name, encoding.name, index, () => encoding.read(chain, index));
  const batchAt = (number: number): Promise<BatchPiece> =>
    feed.get(chain.name, 'batch', number, () => readBatchPieces(chain, number));

  const start = from ?? chain.progress().sequenced;
  // For "now", a batch that is signed already is old news. Otherwise the first is found once it exists.
  const latest = await chain.batch('latest');
  let nextBatch = from === undefined ? latest.number + 1 : undefined;
  let next = start;
  // While a refusal can still be a status: the archive file may be gone.
  let chunk = start < chain.progress().sequenced ? await chunkAt(start) : undefined;

  await streamEvents(call, async (stream) => {
    if (from === undefined) await stream.write(formatPosition(start));
    for (;;) {
      const sendable = chain.clearOfBatches();
      const signed = await chain.batch('latest');
      if (signed.end >= start) nextBatch ??= await firstBatchReaching(chain, start, signed.number);
      const batch =
        nextBatch !== undefined && nextBatch <= signed.number ? await batchAt(nextBatch) : undefined;

      if (batch && batch.end <= next) {
        nextBatch = batch.position + 1;
        await stream.write(batch.bytes);
      } else if (packed && next === start && next < sendable) {
        // In full, so that a subscriber that starts midway has a chain hash to go on from.
        const first = await feed.get(chain.name, 'first', next++, () => readLoneTx(chain, start));
        await stream.write(first.bytes);
      } else if (next < sendable) {
        if (!chunk || next >= chunk.end) chunk = await chunkAt(next);
        // Never past the end of a batch that is yet to be sent, or a resume from this event's id would skip it.
        const end = Math.min(chunk.end, sendable, batch?.end ?? Infinity);
        await stream.write(...encoding.event(chunk, next, end));
        next = end;
      } else {
        chunk = undefined;
        const hasNews = (): boolean => {
          const { batched } = chain.progress();
          return chain.clearOfBatches() > next || (batched > signed.end && batched >= start);
        };
        if (!(await stream.until(hasNews))) return;
      }
    }
  });
}
