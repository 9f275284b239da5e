import { systemClock } from '@pawl/runtime';
import { startTestNode } from '../../../../test/support/node';
import vectors from '../../../protocol/src/fixtures/vectors.json';
import { inProcessRunner } from '../app';

test('a node produces the known blocks, byte for byte', async () => {
  let now = vectors.blocks[0].timestamp;
  const app = {
    name: 'counter',
    version: '1',
    genesis: (ctx) => ctx.set('old', true),
    async execute(tx, ctx) {
      if (tx.index === 1) {
        ctx.useGas(7);
        throw new Error('not hashed');
      }
      const count = (await ctx.get('count')) + 1;
      ctx.set('count', count);
      ctx.emit('counted', { count });
      ctx.delete('old');
      ctx.set('é', { b: 1.5, a: [] });
      return count;
    },
  };
  const { chain } = await startTestNode({
    clock: { ...systemClock, now: () => now },
    config: { origin: 'example.com', chains: { main: { app: 'x.ts' } } },
    startRunner: async (o) => inProcessRunner(app, o.storage, o),
  });
  now += 100;
  await chain.submitMany(vectors.txs.slice(0, 3).map(({ body }) => Buffer.from(body, 'base64')));
  await chain.flush();
  for (const block of vectors.blocks)
    expect(await chain.block(block.number, { receipts: true, diff: true })).toEqual(block);
});
