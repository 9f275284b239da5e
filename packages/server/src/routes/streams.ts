import type { Call } from '../call';
import { blockContents, count, flag, optional } from '../parameters';
import { route, type Route } from '../route';
import { streamBlocks } from '../streams/blocks';
import { asSubscriber, EVENT_STREAM } from '../streams/event-stream';
import { streamHeads } from '../streams/heads';
import { streamTxs } from '../streams/txs';

const from = optional(count('Where to start; now, unless given. The header Last-Event-ID wins over it.'));

function lastEventId({ request }: Call): number | undefined {
  return from.read('Last-Event-ID', request.headers['last-event-id'] || undefined);
}

export const streamRoutes: Route[] = [
  route({
    name: 'streamTxs',
    summary: 'Transactions and the batches that sign them, from history into live.',
    method: 'GET',
    path: '/v1/chains/{chain}/stream/txs',
    access: 'read',
    parameters: {
      from,
      packed: optional(flag('After the first transaction, send only bodies, as `packed` events.')),
    },
    answer: {
      [EVENT_STREAM]: '`txs` events, each an array with the next index as its id, and `batch` events.',
    },
    handle: (call, { from, packed }) =>
      asSubscriber(call, () => streamTxs(call, lastEventId(call) ?? from, packed)),
  }),

  route({
    name: 'streamBlocks',
    summary: 'Sealed blocks, from history into live.',
    method: 'GET',
    path: '/v1/chains/{chain}/stream/blocks',
    access: 'read',
    parameters: { from, ...blockContents },
    answer: { [EVENT_STREAM]: '`block` events, each with the next number as its id.' },
    handle: (call, { from, ...contents }) =>
      asSubscriber(call, () => streamBlocks(call, lastEventId(call) ?? from, contents)),
  }),

  route({
    name: 'streamHeads',
    summary: 'The heads now, and whenever they change.',
    method: 'GET',
    path: '/v1/chains/{chain}/stream/heads',
    access: 'read',
    answer: { [EVENT_STREAM]: '`heads` events.' },
    handle: (call) => asSubscriber(call, () => streamHeads(call)),
  }),
];
