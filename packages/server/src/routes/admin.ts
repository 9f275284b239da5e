import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { ChainInfoSchema, CountSchema, HeadsSchema, PawlError } from '@pawl/protocol';
import { quoted } from '../problem';
import { json, route, type Route } from '../route';

const Settlement = Schema.Struct({
  safe: Schema.optional(CountSchema),
  finalized: Schema.optional(CountSchema),
});

function command(name: 'pause' | 'resume' | 'flush', summary: string): Route {
  return route({
    name,
    summary,
    method: 'POST',
    path: `/v1/admin/chains/{chain}/${name}`,
    access: 'admin',
    answer: json(ChainInfoSchema),
    async handle({ chain }) {
      await chain[name]();
      return chain.info();
    },
  });
}

export const adminRoutes: Route[] = [
  command('pause', 'Refuse new transactions until resumed, across restarts.'),
  command('resume', 'Take new transactions again.'),
  command('flush', 'Answer once all that was sequenced before is batched and sealed.'),

  route({
    name: 'settle',
    summary: 'Report blocks as safe or finalized, on a chain with manual settlement.',
    method: 'POST',
    path: '/v1/admin/chains/{chain}/settle',
    access: 'admin',
    body: json(Settlement),
    answer: json(HeadsSchema),
    async handle(call) {
      await call.chain.settle(decodeSettlement(await call.json()));
      return call.chain.heads();
    },
  }),
];

function decodeSettlement(body: unknown): typeof Settlement.Type {
  const decoded = Schema.decodeUnknownEither(Settlement)(body, { onExcessProperty: 'error' });
  if (decoded._tag === 'Right') return decoded.right;
  const field = ArrayFormatter.formatErrorSync(decoded.left)[0]?.path[0];
  const culprit = field === undefined ? '' : `; see ${quoted(String(field))}`;
  throw new PawlError('invalid', `the body must be {"safe"?, "finalized"?} with block numbers${culprit}`);
}
