import { randomBytes } from 'node:crypto';
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pruner } from '@pawl/actors';
import { checkDirectory } from '@pawl/recovery';
import { NEVER_MS } from '../../../test/support/app-node';
import { scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { FakeEvm, word } from '../../../test/support/fake-evm';
import {
  addBlocks,
  bodiesOf,
  DAMAGE,
  EAGER,
  filesOf,
  servedBy,
  startTally,
} from '../../../test/support/history';
import { startTestNode } from '../../../test/support/node';

const TINY = { keepBytes: 0, segmentBytes: 1 };
const archivedTo = async (chain) => (await chain.info()).archivedTo;
const prunerOf = (node, name = 'main') =>
  node.status().actors.find(({ chain, actor }) => chain === name && actor === 'pruner');

/** Resolves once the pruner has done all that it may. */
async function atRest(node, name = 'main') {
  await eventually(async () => {
    const { high } = node.log.journal;
    await sleep(50);
    expect([node.log.journal.low, prunerOf(node, name).state]).toEqual([
      high,
      expect.stringMatching(/idle|short/),
    ]);
  });
  return node.log.durable.of(pruner, name);
}

test('room that a busy node had yet to give back comes back after a restart', async () => {
  const config = { chains: { main: { ...EAGER, archive: { keepBytes: 0, segmentBytes: 5_000_000 } } } };
  const busy = await startTestNode({ config });
  for (let i = 0; i < 6; i++)
    await busy.chain.submitMany(Array.from({ length: 10 }, () => randomBytes(100_000)));
  await busy.chain.flush();
  await eventually(async () => expect(await archivedTo(busy.chain)).toBeGreaterThanOrEqual(50));
  await busy.crash();

  const { data } = await startTestNode({ config, data: busy.data });
  const sizes = () => filesOf(data, /\.blob$/).map((name) => statSync(join(data, name)).size);
  await eventually(() => expect(sizes().reduce((sum, size) => sum + size, 0)).toBeLessThan(2_000_000));
});

test('all that a chain serves is the same once archived, compacted and restarted', async () => {
  const hot = await startTally({ settlement: EAGER.settlement });
  await addBlocks(hot.chain, 6);
  const served = await servedBy(hot.chain);
  await hot.node.close();

  const pruning = await startTally({ ...EAGER, archive: TINY }, { data: hot.data });
  const { last } = await atRest(pruning.node);
  await pruning.node.log.journal.reclaim('main', last);
  await pruning.crash();

  const { chain } = await startTally(EAGER, { data: hot.data });
  expect(await archivedTo(chain)).toBe(60);
  expect(await servedBy(chain)).toEqual(served);
  expect(await chain.submit(bodiesOf(3, 1)[0])).toMatchObject({ index: 3, duplicate: true });
});

test('nothing is archived before it is finalized, and a pending block stays whole', async () => {
  const main = { settlement: { kind: 'manual' }, archive: TINY };
  const { chain, node, data, crash } = await startTally(main);
  for (const start of [0, 10]) {
    await chain.submitMany(bodiesOf(start, 10));
    await chain.flush();
  }
  await chain.submitMany(bodiesOf(20, 10), { wait: 'executed' });
  await chain.settle({ safe: 2 });
  expect((await atRest(node)).archivedTo).toBe(0);
  await chain.settle({ finalized: 1 });
  expect((await atRest(node)).archivedTo).toBe(10);
  await chain.settle({ finalized: 2 });
  expect((await atRest(node)).archivedTo).toBe(20);

  // Neither a restart nor the sealing of what was pending may need a segment.
  await crash();
  rmSync(join(data, 'archive'), { recursive: true });
  const restarted = await startTally(main, { data });
  expect((await restarted.chain.block(3, { receipts: true })).receipts).toHaveLength(10);
});

test('keepBytes of the newest events stay in the store', async () => {
  const { chain, node } = await startTally({ ...EAGER, archive: { keepBytes: 20_000, segmentBytes: 1000 } });
  await addBlocks(chain, 8);
  const { bytes } = await atRest(node);
  const hot = node.log.journal.streams.get('main').bytes - bytes;
  expect(hot).toBeGreaterThanOrEqual(20_000);
  expect(hot).toBeLessThan(26_000);
});

test('a chain that is not finalized holds back no other, and is archived whole once it is', async () => {
  const chains = {
    fast: { ...EAGER, archive: TINY },
    stuck: { archive: TINY, settlement: { kind: 'manual' } },
  };
  const { node, data, crash } = await startTestNode({ config: { chains } });
  await node.chain('stuck').submitMany(bodiesOf(0, 10));
  await node.chain('stuck').flush();
  await addBlocks(node.chain('fast'), 2);
  expect([(await atRest(node, 'fast')).archivedTo, (await atRest(node, 'stuck')).archivedTo]).toEqual([
    20, 0,
  ]);

  // After a restart, so that the pruner plans from what is stored.
  await crash();
  const later = await startTestNode({ config: { chains }, data });
  await later.node.chain('stuck').settle({ safe: 1, finalized: 1 });
  const { archivedTo, last } = await atRest(later.node, 'stuck');
  expect(archivedTo).toBe(10);
  await later.node.log.journal.reclaim('stuck', last);
  await later.crash();
  const stuck = (await startTestNode({ config: { chains }, data })).node.chain('stuck');
  expect((await stuck.txs()).txs.map(({ body }) => atob(body))).toEqual(bodiesOf(0, 10));
});

test('a followed chain is archived up to its finalized block, and its logs are still served', async () => {
  const evm = new FakeEvm(7);
  const follow = { evm: { rpc: 'http://127.0.0.1:1', chainId: 7, pollMs: 10, archive: TINY } };
  const { node, data } = await startTestNode({
    config: { follow, chains: { main: { block: { timeMs: NEVER_MS } } } },
    readEvm: () => evm,
  });
  const chain = node.chain('evm');
  await eventually(async () => expect((await chain.heads()).localUnsafe).not.toBeNull());
  for (let i = 1; i <= 6; i++) evm.mine([{ origin: `0x${'11'.repeat(20)}`, topics: [word(i)], data: '0x' }]);
  await eventually(async () => expect((await chain.heads()).localUnsafe.number).toBe(6));
  evm.tags = { safe: 4, finalized: 4 };
  await eventually(async () => expect((await chain.heads()).localFinalized.number).toBe(4));

  const { last } = await atRest(node, 'evm');
  const hotBlocks = await node.log.read(async (view) => {
    const numbers = [];
    for await (const record of view.scanStream('evm', last))
      numbers.push(node.log.catalog.decode(record).event.block?.number);
    return numbers.filter(Boolean);
  });
  expect(hotBlocks).toEqual([5, 6]);
  expect((await chain.logs({ from: 0 })).logs).toHaveLength(6);
  await node.close();
  expect((await checkDirectory(data)).problems).toEqual([]);
});

test('with a segment in cold storage its bodies are 410, and ids, proofs and de-duplication go on', async () => {
  const { chain, data, node } = await startTally(EAGER);
  await addBlocks(chain, 5);
  await atRest(node);
  const served = await servedBy(chain);
  const [name] = filesOf(data, /\.seg$/);
  const cold = join(scratchDirectory(), 'cold');
  renameSync(join(data, name), cold);

  await expect(chain.txs()).rejects.toMatchObject({
    status: 410,
    code: 'pruned',
    detail: expect.stringContaining(name),
  });
  const { id, ...again } = await chain.submit(bodiesOf(0, 1)[0]);
  expect(again).toEqual({ index: 0, duplicate: true });
  expect(await chain.proof(id)).toMatch(/index 0/);
  expect(await chain.block(1)).toMatchObject({ start: 0, end: 10 });
  expect((await chain.txs({ from: 40 })).txs).toHaveLength(10);

  renameSync(cold, join(data, name));
  expect(await servedBy(chain)).toEqual(served);
});

test('a damaged segment fails its reads by name, and the node goes on', async () => {
  const first = await startTally(EAGER);
  await addBlocks(first.chain, 3);
  await atRest(first.node);
  await first.node.close();
  const [name] = filesOf(first.data, /\.seg$/);
  DAMAGE.flipped(join(first.data, name));
  const { chain } = await startTally(EAGER, { data: first.data });
  await expect(chain.txs()).rejects.toThrow(new RegExp(`${name} is damaged.*--repair`));
  expect(await chain.submit('more')).toMatchObject({ index: 30 });
});

test('an archive that cannot be written loses nothing, and shows in the status', async () => {
  const data = scratchDirectory();
  await (await startTally({}, { data })).node.close();
  writeFileSync(join(data, 'archive'), 'in the way');
  const { chain, node } = await startTally(EAGER, { data });
  await addBlocks(chain, 3);
  await eventually(() =>
    expect(prunerOf(node)).toMatchObject({
      state: 'stalled',
      restarts: 0,
      error: expect.stringMatching(/cannot archive: EEXIST/),
    }),
  );
  expect([await archivedTo(chain), (await chain.txs()).txs.length]).toEqual([0, 30]);
});
