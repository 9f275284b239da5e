import { pack, Space } from '@pawl/journal';
import { tamper } from '../../../../test/support/history';
import { startTestNode } from '../../../../test/support/node';
import { readSettledBlock } from '../settler/sealed-blocks';

const row = (table, ...parts) => pack(Space.projections, Buffer.from(table), 'main', ...parts);

/** Three batches and blocks of 256 after genesis, and then one row gone behind valid checksums. */
async function without(key) {
  const { node, chain, data } = await startTestNode();
  for (const round of [1, 2, 3]) {
    await chain.submitMany(Array.from({ length: 256 }, (_, i) => `${round} ${i}`));
    await chain.flush();
  }
  await node.drain();
  await node.close();
  await tamper(data, async (reader) => {
    expect(await reader.getMany([key])).not.toEqual([null]);
    return [{ kind: 'delete', key }];
  });
  return startTestNode({ data });
}

test.each([
  ['a batch', row('a', 1), ({ chain }) => chain.batch(1), 'batch 1'],
  ['a page of batches', row('a', 1), ({ chain }) => chain.batches(), 'batch 1'],
  ['a tile', row('t', 1, 1), ({ chain }) => chain.tile({ level: 1, index: 0, width: 3 }), 'hashes of tile 0'],
  ['a block', row('b', 1), ({ chain }) => chain.block(1), 'block 1'],
  ['a block to settle', row('b', 1), ({ node }) => readSettledBlock(node.log, 'main', 1), 'block 1'],
])('%s with a lost row stops the node, and gets no other answer', async (_, key, ask, what) => {
  const started = await without(key);
  await expect(ask(started)).rejects.toThrow(`The index of "main" lacks ${what}`);
  expect(started.node.failure).toMatchObject({ name: 'DamageError', remedy: 'Run `pawl replay --rebuild`' });
});
