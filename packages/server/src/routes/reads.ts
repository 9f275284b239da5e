import type { WaitOptions } from '@pawl/node';
import { hasReached, parseTilePath, PawlError, ROUTES, type TxState } from '@pawl/protocol';
import { readState } from '../backpressure/large-results';
import { asWaiter } from '../backpressure/waiting';
import type { Call } from '../http/call';
import { readParameter } from '../http/parameters';
import { quoted } from '../http/problem';
import type { Handlers } from '../http/route';
import { streamBlocks } from '../streams/blocks';
import { asSubscriber } from '../streams/event-stream';
import { streamHeads } from '../streams/heads';
import { streamReceipts } from '../streams/receipts';
import { streamTxs } from '../streams/txs';

/** Transactions, batches and proofs; blocks, what they wrote and emitted, and how safe they are. */
export const readHandlers = {
  getChain: ({ chain }) => chain.info(),
  listTxs: ({ chain }, page) => chain.txs(page),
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
  getTxProof: ({ chain }, { id }) => chain.proof(id),
  listBatches: ({ chain }, page) => chain.batches(page),
  getBatch: ({ chain }, { number }) => chain.batch(number),
  getInclusionProof: async ({ chain }, { index, size }) => ({
    hashes: await chain.inclusionProof(index, size),
  }),
  getConsistencyProof: async ({ chain }, { from, to }) => ({
    hashes: await chain.consistencyProof(from, to),
  }),
  getCheckpoint: ({ chain }) => chain.checkpoint(),
  async getTile({ chain, reply, services }, { tile: path }) {
    const tile = parseTilePath(`tile/${path}`);
    if (!tile) throw new PawlError('invalid', `${quoted(path)} is not a tile's path, such as 0/x001/234.p/8`);
    const bytes = await chain.tile(tile);
    const audience = services.access.isGuarded(chain.name) ? 'private' : 'public';
    reply.header('cache-control', `${audience}, max-age=31536000, immutable`);
    return bytes;
  },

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
