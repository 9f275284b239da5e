import type { WaitOptions } from '@pawl/node';
import { BYTES_TYPE, hasReached, parseTimeInQuery, ROUTES, type TxState } from '@pawl/protocol';
import { readState } from '../backpressure/large-results';
import { asWaiter } from '../backpressure/waiting';
import type { Call } from '../http/call';
import { readParameter } from '../http/parameters';
import type { Handlers } from '../http/route';
import { streamBlocks } from '../streams/blocks';
import { asSubscriber } from '../streams/event-stream';
import { streamHeads } from '../streams/heads';
import { streamReceipts } from '../streams/receipts';
import { streamTxs } from '../streams/txs';

/** Transactions and batches; blocks, what they wrote and emitted, and how safe they are. */
export const readHandlers = {
  getChain: ({ chain }) => chain.info(),
  async listTxs({ chain, reply }, { packed, ...page }) {
    if (!packed) return chain.txs(page);
    const { bytes } = await chain.frames(page);
    reply.type(BYTES_TYPE);
    return bytes;
  },
  async getTx(call, { id, wait, timeoutMs }) {
    const read = async (options?: WaitOptions): Promise<TxState> =>
      readState(call, await call.chain.locate(id, options), id);
    if (!wait) {
      const place = call.services.capacity.queuedReads.take(call.chainName, 1);
      return read().finally(place.release);
    }
    const state = await asWaiter(call, () => read({ wait, timeoutMs, signal: call.signal }));
    if (!hasReached(state, wait)) call.reply.code(202);
    return state;
  },
  listBatches: ({ chain }, page) => chain.batches(page),
  getBatch: ({ chain }, { number }) => chain.batch(number),
  getIndex: ({ chain }, { time }) => chain.indexAt(parseTimeInQuery(time)),

  listBlocks: ({ chain }, page) => chain.blockPageJson(page),
  getBlock: ({ chain }, { number, ...contents }) => chain.blockJson(number, contents),
  listState: ({ chain }, page) => chain.listState(page),
  getState: ({ chain }, { key }) => chain.state(key),
  listLogs: ({ chain }, filter) => chain.logs(filter),
  getHeads: ({ chain }) => chain.heads(),

  streamTxs: (call, { from, packed }) =>
    asSubscriber(call, () => streamTxs(call, lastEventId(call) ?? from, packed)),
  streamBlocks: (call, { from, ...contents }) =>
    asSubscriber(call, () => streamBlocks(call, lastEventId(call) ?? from, contents)),
  streamReceipts: (call, { from, topic }) =>
    asSubscriber(call, () => streamReceipts(call, lastEventId(call) ?? from, topic)),
  streamHeads: (call) => asSubscriber(call, () => streamHeads(call)),
} satisfies Partial<Handlers>;

function lastEventId({ request }: Call): number | undefined {
  return readParameter('Last-Event-ID', ROUTES.streamTxs.parameters.from, request.headers['last-event-id']);
}
