import { cpSync } from 'node:fs';
import { openDirectory, pack, Space } from '@pawl/journal';
import { systemClock } from '@pawl/runtime';
import { startAppNode } from '../../../test/support/app-node';
import { scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';

const EVERYTHING = { receipts: true, diff: true };
const clockAt = (now) => ({ ...systemClock, now: () => now });

const summing = {
  name: 'summing',
  version: '1',
  genesis: (ctx) => ctx.set('sum', 100),
  async execute(tx, ctx) {
    ctx.useGas(5);
    ctx.set('sum', (await ctx.get('sum')) + tx.index);
    ctx.emit('added', tx.text());
    if (tx.index % 3 === 2) throw new Error('every third');
  },
};

/** Other code, params, limits and time. */
async function restartChanged(data, options = {}) {
  const other = { name: 'other', version: '2', genesis: jest.fn(), migrate: jest.fn(), execute: jest.fn() };
  const block = { maxTxs: 1, maxBytes: 1, maxGas: 1 };
  return {
    other,
    ...(await startAppNode(other, { data, block, params: { new: true }, clock: clockAt(9000), ...options })),
  };
}

async function build(app, sealed, pending) {
  const started = await startAppNode(app, { clock: clockAt(5000) });
  for (let n = 0; n < sealed + pending; n++) {
    await started.chain.submit(`tx ${n}`, { wait: 'executed' });
    if (n < sealed) await started.chain.flush();
  }
  return started;
}

async function allBlocks(chain) {
  const numbers = Array.from({ length: chain.lastSealed() + 1 }, (_, number) => number);
  return JSON.stringify(await Promise.all(numbers.map((number) => chain.block(number, EVERYTHING))));
}

async function sealedNormally(app, sealed, pending) {
  const { chain } = await build(app, sealed, pending);
  await chain.flush();
  expect(chain.lastSealed()).toBe(sealed + Math.min(pending, 1));
  return allBlocks(chain);
}

describe('a recovered block has the bytes of one sealed normally, and calls no app', () => {
  test.each([
    ['pending on an empty chain', summing, 0, 4],
    ['pending above earlier blocks', summing, 2, 4],
    ['none pending', summing, 2, 0],
    ['pending without an app', null, 1, 2],
  ])('%s', async (_, app, sealed, pending) => {
    const crashed = await build(app, sealed, pending);
    await crashed.crash();
    const { chain, other } = await restartChanged(crashed.data);
    expect(await allBlocks(chain)).toBe(await sealedNormally(app, sealed, pending));
    await expect(chain.pendingBlock()).rejects.toMatchObject({ code: 'not_found' });
    for (const hook of [other.genesis, other.migrate, other.execute]) expect(hook).not.toHaveBeenCalled();
  });
});

test('a pending block takes no more after a crash, though it has room and nothing has changed', async () => {
  const crashed = await build(summing, 0, 1);
  await crashed.crash();
  const { chain } = await startAppNode(summing, { data: crashed.data });
  expect(await chain.submit('next', { wait: 'executed' })).toMatchObject({ block: 2 });
});

test('a block opens in one commit with its first results, and is sealed in one with the tip', async () => {
  const { chain, node, storage, data, crash } = await startAppNode(summing);
  const continuing = new Map();
  node.log.subscribe(({ event, continues }) => continuing.set(event.type, continues));
  await chain.submit('tx', { wait: 'executed' });
  expect([continuing.get('BlockOpened'), continuing.get('TxsExecuted')]).toEqual([true, false]);

  // Only the first commit of the seal gets to the disk.
  await chain.submit('tx', { wait: 'batched' });
  const before = storage.commits;
  const commit = jest.spyOn(storage.store, 'commit');
  storage.hold();
  chain.flush().catch(() => undefined);
  await eventually(() => expect(storage.commits).toBe(before + 1));
  await crash();
  const again = await restartChanged(data);

  // Recovery would seal the same block again, so only the commit's own writes show that they were together.
  const block = await again.chain.block(1);
  const [[writes]] = commit.mock.calls;
  const valuesIn = ([space]) =>
    writes.filter(({ key }) => key?.[0] === space).map(({ value }) => Buffer.from(value));
  const events = valuesIn(Space.events).map(
    (payload) => node.log.catalog.decode({ offset: 0, stream: 'main', payload }).event,
  );
  expect(events).toContainEqual(expect.objectContaining({ type: 'BlockSealed', block })); // The tip follows from it.
  expect(valuesIn(Space.projections).map(String)).toContain(JSON.stringify(block));
  expect(await again.chain.block('latest')).toEqual(await again.chain.block(1));
  expect(await again.chain.block(1)).toMatchObject({ start: 0, end: 1 });
});

test('what was sequenced and not executed runs once, after the recovered block and under the new rules', async () => {
  const hanging = {
    ...summing,
    execute: (tx, ctx) => (tx.index < 2 ? summing.execute(tx, ctx) : new Promise(() => {})),
  };
  const crashed = await build(hanging, 0, 2);
  await crashed.chain.submitMany(['late 1', 'late 2']);
  await crashed.crash();
  const { chain, other } = await restartChanged(crashed.data);
  await chain.flush();
  expect(other.execute.mock.calls.map(([tx, ctx]) => [tx.index, ctx.block.number])).toEqual([
    [2, 2],
    [3, 3],
  ]);
  expect(other.migrate).toHaveBeenCalledTimes(1);
});

test('a retired chain seals its pending block, and leaves the rest for its app', async () => {
  const hanging = { ...summing, execute: (tx) => (tx.index < 1 ? null : new Promise(() => {})) };
  const crashed = await build(hanging, 0, 1);
  const { id } = await crashed.chain.submit('late');
  await crashed.crash();
  const retired = await startAppNode(summing, {
    data: crashed.data,
    config: { chains: { main: { retired: true } } },
  });
  await retired.node.drain();
  expect(retired.chain.progress()).toMatchObject({ sequenced: 2, executed: 1, sealed: 1 });
  await retired.node.close();
  const { chain } = await startAppNode(summing, { data: crashed.data });
  expect((await chain.tx(id, { wait: 'executed' })).receipt).toMatchObject({ gasUsed: 5 });
});

describe('a chain that ran an app, and is started without one', () => {
  test('seals its pending block, says why it holds, and executes the rest once the app is back', async () => {
    const crashed = await build(summing, 0, 1);
    await crashed.crash();
    const held = await startAppNode(null, { data: crashed.data });
    await held.chain.flush();
    const { id } = await held.chain.submit('late', { wait: 'batched' });
    const reason = expect.stringMatching(/ran the app "summing".*chains\.main\.app to false/);
    await expect(held.chain.flush()).rejects.toMatchObject({ code: 'unavailable', message: reason });
    expect(held.node.status().actors).toContainEqual(
      expect.objectContaining({ actor: 'block-producer', state: 'held', lag: 1, error: reason }),
    );
    expect(await held.chain.state('sum')).toMatchObject({ value: 100, executedTo: 1 });
    await held.node.close();
    expect(held.chain.progress()).toMatchObject({ sequenced: 2, executed: 1, sealed: 1 });

    const { chain } = await startAppNode(summing, { data: crashed.data });
    expect((await chain.tx(id, { wait: 'executed' })).receipt).toMatchObject({ gasUsed: 5 });
  });

  test('groups its transactions if the config says that it has none', async () => {
    const { node, data } = await build(summing, 1, 0);
    await node.close();
    const { chain } = await startAppNode(null, { data, config: { chains: { main: { app: false } } } });
    const { id } = await chain.submit('late');
    await chain.flush();
    expect(await chain.tx(id)).toMatchObject({ block: 2, receipt: null });
  });
});

test('a flush that waits for a slow app does not hold up a stop', async () => {
  let finish = () => {};
  const slow = { ...summing, execute: () => new Promise<void>((resolve) => (finish = resolve)) };
  const { node, chain } = await startAppNode(slow, { block: { maxTxs: 1 } });
  await chain.submitMany(['a', 'b'], { wait: 'batched' });
  const flushing = expect(chain.flush()).rejects.toMatchObject({ code: 'unavailable' });
  const closing = node.close();
  setImmediate(() => finish());
  await Promise.all([closing, flushing]);
  expect(chain.progress()).toMatchObject({ sequenced: 2, sealed: 1 });
}, 20_000);

describe('a damaged pending block stops the start, and is not dropped', () => {
  const replacing = (from, to) => (key, value) => ({
    kind: 'put',
    key,
    value: Buffer.from(value.toString('latin1').replace(from, to), 'latin1'),
  });

  test.each([
    ['a missing event', (key) => ({ kind: 'delete', key }), /no event at offset/],
    [
      'a receipt that is not JSON',
      replacing('"gasUsed":5,"id"', '"gasUsed":?,"id"'),
      /Block 1 of "main" is damaged/,
    ],
    ['a receipt for another index', replacing('"index":1', '"index":7'), /Block 1 of "main" is damaged/],
  ])('%s', async (_, damage, message) => {
    const crashed = await build(summing, 0, 3);
    // So that only the seal reads the block's events.
    await crashed.node.log.snapshot();
    await crashed.crash();
    const data = scratchDirectory();
    cpSync(crashed.data, data, { recursive: true });

    const storage = await openDirectory(data, 'write');
    const snapshot = storage.store.snapshot();
    let original;
    for await (const entry of snapshot.scan({
      start: pack(Space.events, 'main', 0),
      end: pack(Space.events, 'main', 1e6),
    }))
      if (entry.value.includes('"index":1')) original = entry;
    snapshot.release();
    await storage.store.commit([damage(original.key, original.value)]);
    await storage.close();
    await expect(restartChanged(data)).rejects.toThrow(message);
    await expect(restartChanged(data)).rejects.toThrow('pawl replay --repair');

    const mended = await openDirectory(data, 'write');
    await mended.store.commit([{ kind: 'put', ...original }]);
    await mended.close();
    expect(await allBlocks((await restartChanged(data)).chain)).toBe(
      await allBlocks((await restartChanged(crashed.data)).chain),
    );
  });
});

test('execution gets no more than two blocks ahead of a disk that hangs', async () => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const app = { name: 'gated', version: '1', execute: jest.fn(() => gate) };
  const { chain, storage, crash } = await startAppNode(app, { block: { maxTxs: 1 } });
  await chain.submitMany(Array.from({ length: 10 }, (_, n) => `tx ${n}`));
  storage.hold();
  open();
  await eventually(() => expect(app.execute).toHaveBeenCalledTimes(2));
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect(app.execute).toHaveBeenCalledTimes(2);
  await crash();
});
