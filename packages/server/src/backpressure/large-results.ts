// A receipt can be a megabyte and ten thousand ten gigabytes, so they are read in turns, and only into room.
import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { PawlError, resultsOf, type Placement, type TxState } from '@pawl/protocol';
import type { Call } from '../http/call';
import { hangUpSignal } from '../http/hang-up';
import { joinResults, type Results } from '../http/results-json';
import { LARGE_ANSWER_BYTES, MAX_RECEIPT_BYTES_AT_ONCE } from './limits';
import type { ReadQueue } from './read-queue';
import { closeIfStalled, lackOfRoom, whenRoom } from './unsent';

/**
 * What `present` makes of the results with their states, within the same turn of a read queue. Null if there are
 * several and their receipts are too much to hold.
 */
export async function readResults<Answer>(
  call: Call,
  placement: Placement,
  present: (results: Results) => Promise<Answer>,
): Promise<Answer | null> {
  const { chain, services } = call;
  const signal = hangUpSignal(call.request.socket);
  const count = placement.indexes.length;
  async function read(maxReceiptBytes?: number): Promise<Answer | null> {
    await chain.turns.take({ items: count });
    signal.throwIfAborted();
    const results = await chain.withStates(resultsOf(placement), maxReceiptBytes);
    return results && present(results);
  }
  const readWithin = (queue: ReadQueue, maxReceiptBytes?: number): Promise<Answer | null> =>
    queue.run(chain.name, () => read(lackOfRoom(call) ? LARGE_ANSWER_BYTES : maxReceiptBytes));
  if (count > 1) return readWithin(services.reads, MAX_RECEIPT_BYTES_AT_ONCE);
  return (await readWithin(services.receiptReads)) ?? whenRoom(call, services.receiptReads, read);
}

/** One transaction's state. While too many answers lie unread, it is refused if its receipt is large. */
export function readState(call: Call, index: number, id: string): Promise<TxState> {
  return call.services.receiptReads.run(call.chainName, async () => {
    if (call.request.socket.destroyed) throw new PawlError('invalid', 'the client hung up');
    const refusal = lackOfRoom(call);
    const state = await call.chain.txState(index, id, refusal ? LARGE_ANSWER_BYTES : undefined);
    if (!state) throw refusal as PawlError;
    return state;
  });
}

/** Answers with `{results}`, reading each piece only once the client has taken the one before. */
export async function sendInPieces(call: Call, plain: Results): Promise<void> {
  const { reply, signal, services } = call;
  const response = reply.hijack().raw;

  /** False if these are too much for one piece. */
  async function sendPiece(start: number, end: number): Promise<boolean> {
    const hold = services.capacity.unsentBytes.open(call.chainName);
    const attempt = async (): Promise<boolean> => {
      const limit = end - start > 1 ? MAX_RECEIPT_BYTES_AT_ONCE : undefined;
      const results = await call.chain.withStates(plain.slice(start, end), limit);
      if (!results) return false;
      const json = await joinResults(results, call.chain.turns);
      const bytes = Buffer.from((start === 0 ? '{"results":[' : ',') + json);
      hold.charge(bytes.length);
      response.write(bytes);
      return true;
    };
    try {
      const sent = await whenRoom(call, services.reads, attempt);
      if (!response.writableNeedDrain) return sent;
      await once(response, 'drain', { signal }).finally(closeIfStalled(response));
      return sent;
    } finally {
      hold.release();
    }
  }

  async function send(start: number, end: number): Promise<void> {
    if (await sendPiece(start, end)) return;
    const middle = Math.ceil((start + end) / 2);
    await send(start, middle);
    await send(middle, end);
  }

  response.writeHead(reply.statusCode, reply.getHeaders() as OutgoingHttpHeaders);
  try {
    await send(0, plain.length);
    response.end(']}');
  } catch (error) {
    // A client sees the cut, and may safely ask again.
    if (!signal.aborted && !call.node.stopping)
      call.node.logger.warn('An answer ended early', { chain: call.chainName, error: String(error) });
    response.destroy();
  }
}
