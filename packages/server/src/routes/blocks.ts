import * as Schema from '@effect/schema/Schema';
import { BlockContentsSchema, BlockSchema, HeadsSchema, LogPageSchema } from '@pawl/protocol';
import { PendingBlockSchema, StatePageSchema, StateValueSchema } from '@pawl/protocol';
import { blockContents, count, countOr, limit, optional, text } from '../parameters';
import { json, route, type Route } from '../route';

/** Blocks, what they wrote and emitted, and how safe they are. */
export const blockRoutes: Route[] = [
  route({
    name: 'getBlock',
    summary: 'A sealed block, or the pending one, which has no hashes yet.',
    method: 'GET',
    path: '/v1/chains/{chain}/blocks/{number}',
    access: 'read',
    parameters: { number: countOr(['latest', 'pending'], 'Which block.'), ...blockContents },
    answer: json(Schema.extend(Schema.Union(BlockSchema, PendingBlockSchema), BlockContentsSchema)),
    large: true,
    handle: ({ chain }, { number, ...contents }) => chain.blockJson(number, contents),
  }),

  route({
    name: 'listState',
    summary: "A page of the app's state, by the keys' UTF-8 bytes.",
    method: 'GET',
    path: '/v1/chains/{chain}/state',
    access: 'read',
    parameters: {
      prefix: optional(text('Only keys that begin with this.')),
      after: optional(text('Only keys past this one: the `next` of the page before.')),
      limit,
    },
    answer: json(StatePageSchema),
    large: true,
    handle: ({ chain }, page) => chain.listState(page),
  }),

  route({
    name: 'getState',
    summary: "One value of the app's state.",
    method: 'GET',
    path: '/v1/chains/{chain}/state/{key*}',
    access: 'read',
    parameters: { key: text('Percent-encoded; a slash may stand as it is.') },
    answer: json(StateValueSchema),
    large: true,
    handle: ({ chain }, { key }) => chain.state(key),
  }),

  route({
    name: 'listLogs',
    summary: 'The logs of a range of blocks.',
    method: 'GET',
    path: '/v1/chains/{chain}/logs',
    access: 'read',
    parameters: {
      from: optional(text('The first block, or the `next` of the page before.')),
      to: optional(count('The first block that is left out.')),
      address: optional(text('Only logs of this contract, on a followed chain.')),
      topic: optional(text('Only logs with this topic.')),
      limit,
    },
    answer: json(LogPageSchema),
    large: true,
    handle: ({ chain }, filter) => chain.logs(filter),
  }),

  route({
    name: 'getHeads',
    summary: 'The six heads, and what holds a cross head back.',
    method: 'GET',
    path: '/v1/chains/{chain}/heads',
    access: 'read',
    answer: json(HeadsSchema),
    handle: ({ chain }) => chain.heads(),
  }),
];
