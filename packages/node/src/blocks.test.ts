import { setTimeout as sleep } from 'node:timers/promises';
import { nextStateHash, parseVerifierKey, receiptsRoot, verifyBlock, ZERO_HASH } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { NEVER_MS, startAppNode } from '../../../test/support/app-node';
import { scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import vectors from '../../protocol/src/fixtures/vectors.json';

const EVERYTHING = { receipts: true, diff: true };
const bodies = (count, prefix = 'tx') => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);
const appOf = (execute, more = {}) => ({ name: 'test', version: '1', execute, ...more });
const producerOf = (node) =>
  node.status().actors.find(({ actor, chain }) => actor === 'block-producer' && chain === 'main');

/** Checks every block as an outsider would, and gives those after block 0. */
async function verifiedBlocks(chain) {
  const key = parseVerifierKey((await chain.info()).verifierKey);
  const blocks = [];
  for (let number = 0; number <= chain.lastSealed(); number++) {
    const block = await chain.block(number, EVERYTHING);
    verifyBlock(block, key, blocks.at(-1));
    expect(block.receiptsRoot).toBe(receiptsRoot(block.receipts));
    expect(block.stateHash).toBe(nextStateHash(blocks.at(-1)?.stateHash ?? ZERO_HASH, block.diff));
    if (number > 0)
      expect(block.chainHash).toBe((await chain.txs({ from: block.end - 1, limit: 1 })).txs[0].chainHash);
    blocks.push(block);
  }
  return blocks.slice(1);
}

async function sizesAfter(chain, txs) {
  await chain.submitMany(txs);
  await chain.flush();
  return (await verifiedBlocks(chain)).map(({ start, end }) => end - start);
}

test('a node produces the known blocks, byte for byte', async () => {
  let now = vectors.blocks[0].timestamp;
  const counter = {
    ...vectors.blockConfig.app,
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
  const { chain } = await startAppNode(counter, { clock: { ...systemClock, now: () => now } });
  now = vectors.blocks[1].timestamp;
  await sizesAfter(
    chain,
    vectors.txs.slice(0, 3).map(({ body }) => Buffer.from(body, 'base64')),
  );
  expect([await chain.block(0, EVERYTHING), await chain.block('latest', EVERYTHING)]).toEqual(vectors.blocks);
});

describe.each([
  ['with an app', appOf(() => null)],
  ['without an app', null],
])('%s, a block closes', (_, app) => {
  test('on its count', async () => {
    const { chain } = await startAppNode(app, { block: { maxTxs: 3 } });
    await chain.submitMany(bodies(3, 'full'), { wait: 'sealed' });
    expect(await sizesAfter(chain, bodies(7))).toEqual([3, 3, 3, 1]);
  });

  test('on its bytes, and a transaction larger than a block gets one to itself', async () => {
    const { chain } = await startAppNode(app, { block: { maxBytes: 10 } });
    await chain.submit('aaaa', { wait: 'executed' });
    expect(await sizesAfter(chain, ['bbbbbb', 'cccc', 'd'.repeat(11), 'eeeee', 'ffffff'])).toEqual([
      2, 1, 1, 1, 1,
    ]);
  });

  test('on time, though transactions keep coming and the clock runs backwards', async () => {
    let now = 2_000_000;
    const { chain } = await startAppNode(app, {
      block: { timeMs: 60 },
      clock: { ...systemClock, now: () => now },
    });
    for (let n = 0; chain.lastSealed() < 2; n++, now -= 100) await chain.submit(`tx ${n}`);
    expect((await verifiedBlocks(chain))[1].timestamp).toBe(2_000_000);
  });

  test('when the node stops, and never while it is empty', async () => {
    const first = await startAppNode(app);
    await first.chain.flush();
    await first.chain.submit('one', { wait: 'executed' });
    await first.node.drain();
    expect(first.chain.lastSealed()).toBe(1);
    await first.node.close();
    const { chain } = await startAppNode(app, { data: first.data, block: { timeMs: 0 } });
    await chain.flush();
    expect(chain.lastSealed()).toBe(1);
  });
});

test('a stopping node seals what has executed, and does not wait for ever for the rest', async () => {
  const clock = { ...systemClock, setTimeout: (callback, ms) => systemClock.setTimeout(callback, ms / 20) };
  const { chain, node } = await startAppNode(
    appOf((tx) => (tx.index === 0 ? null : new Promise(() => {}))),
    { clock },
  );
  await chain.submit('quick', { wait: 'executed' });
  await chain.submit('endless');
  await node.drain();
  expect(chain.progress()).toMatchObject({ sequenced: 2, executed: 1, sealed: 1 });
});

test('a transaction that does not fit the gas left starts the next block, and sees that block', async () => {
  const app = appOf(async (tx, ctx) => {
    ctx.set('runs', (await ctx.get('runs')) + 1);
    ctx.emit('ran');
    ctx.useGas(parseInt(tx.text()));
    return ctx.block.number;
  });
  const { chain } = await startAppNode(app, { block: { maxGas: 100 } });
  await chain.submit('30 a', { wait: 'executed' });
  expect(await sizesAfter(chain, ['30 b', '50 c', '101 d', '50 e', '0 f'])).toEqual([2, 3, 1]);
  const receipts = (await verifiedBlocks(chain)).flatMap((block) => block.receipts);
  expect(receipts.map(({ output, code, logs }) => [code ?? output, logs[0]?.logIndex])).toEqual([
    [1, 0],
    [1, 1],
    [2, 0],
    ['gas', undefined],
    [2, 1],
    [3, 0],
  ]);
  expect((await chain.state('runs')).value).toBe(5);
});

test('a block closes once its results reach 16 MiB, and a page of state is cut by bytes', async () => {
  const { chain } = await startAppNode(appOf((tx, ctx) => ctx.set(tx.text(), 'x'.repeat(1_000_000))));
  await chain.submitMany(bodies(18));
  await chain.flush();
  expect(await chain.block(1)).toMatchObject({ start: 0, end: 17 });
  const { entries, next } = await chain.listState();
  expect([entries.length, next]).toEqual([5, 'tx 12']);
});

test('without an app there are no receipts, and grouping takes a commit only now and then', async () => {
  const { chain, node } = await startAppNode(null);
  let groupings = 0;
  node.log.subscribe(({ event }) => (groupings += Number(event.type === 'TxsExecuted')));
  const began = Date.now();
  for (const body of bodies(60)) await chain.submit(body);
  expect(groupings).toBeLessThanOrEqual(2 + (Date.now() - began) / 15);
  expect(await chain.submit('last', { wait: 'executed' })).toMatchObject({
    status: 'executed',
    block: 1,
    receipt: null,
  });
  await chain.flush();
  expect(await verifiedBlocks(chain)).toMatchObject([{ end: 61, receipts: [], diff: {} }]);
});

test('no receipt, value or pending block shows before it is durable', async () => {
  const { chain, node, storage } = await startAppNode(
    appOf((_, ctx) => {
      storage.hold();
      ctx.set('k', 1);
    }),
  );
  const { id } = await chain.submit('tx');
  await eventually(() => expect(producerOf(node).state).toBe('open.waiting'));
  expect(await chain.tx(id)).toMatchObject({ status: 'sequenced', block: null, receipt: null });
  expect(await chain.state('k')).toEqual({ key: 'k', value: null, executedTo: 0 });
  await expect(chain.pendingBlock()).rejects.toMatchObject({ code: 'not_found' });
  storage.release();
  expect(await chain.tx(id, { wait: 'executed' })).toMatchObject({
    block: 1,
    receipt: { outcome: 'succeeded' },
  });
  expect(await chain.state('k')).toEqual({ key: 'k', value: 1, executedTo: 1 });
  expect(await chain.pendingBlock({ diff: true })).toEqual({
    number: 1,
    start: 0,
    end: 1,
    timestamp: expect.any(Number),
    diff: { k: 1 },
  });
});

test('a read from storage waits for the results that came before it', async () => {
  let release;
  const app = appOf(async (tx, ctx) => {
    if (tx.index === 0) {
      storage.hold();
      release = sleep(100).then(storage.release);
      ctx.set('k', 1);
    }
    // The first run is as long as a run can be, so the next one begins while its commit is held.
    return tx.index === 2000 ? ctx.list('') : null;
  });
  const { chain, storage } = await startAppNode(app);
  const results = await chain.submitMany(bodies(2001), { wait: 'executed' });
  expect(results.at(-1).receipt.output).toEqual([{ key: 'k', value: 1 }]);
  await release;
});

test('state is listed by UTF-8 bytes, in pages, to readers and to the app', async () => {
  const keys = ['__proto__', 'a', 'a\0', 'a/1', 'a/\uffff', 'a/😀', 'b'];
  const app = appOf((tx, ctx) => ctx.list(...tx.json()).then((entries) => entries.map(({ key }) => key)), {
    genesis: (ctx) => keys.toReversed().forEach((key) => ctx.set(key, { key })),
  });
  const { chain } = await startAppNode(app);
  const first = await chain.listState({ prefix: 'a', limit: 1 });
  expect(first).toEqual({ entries: [{ key: 'a', value: { key: 'a' } }], next: 'a', executedTo: 0 });
  const rest = await chain.listState({ prefix: 'a', after: first.next, limit: 4 });
  expect([rest.entries.map(({ key }) => key), rest.next]).toEqual([keys.slice(2, 6), null]);

  const list = async (...args) =>
    (await chain.submit(JSON.stringify(args), { wait: 'executed' })).receipt.output;
  expect(await list('')).toEqual(keys);
  expect(await list('a/', { reverse: true, after: 'z' })).toEqual(['a/😀', 'a/\uffff', 'a/1']);
  expect(await list('a', { reverse: true, after: 'a/1', limit: 1 })).toEqual(['a\0']);
  expect(await list('a/', { after: 'b' })).toEqual([]);
  expect(await list('b', { after: 'a' })).toEqual(['b']);
  await chain.flush();
  await verifiedBlocks(chain);
});

test('a log can be consumed once its block is sealed, and the seal names each source block once', async () => {
  const app = appOf((tx, ctx) =>
    ctx.chain === 'source' ? ctx.emit('sent', tx.text()) : ctx.consume(tx.json()),
  );
  const source = { app: 'app.ts', block: { timeMs: NEVER_MS } };
  const { node } = await startAppNode(app, { config: { chains: { source } } });
  const seals = [];
  node.log.subscribe(
    ({ stream, event }) => stream === 'main' && event.type === 'BlockSealed' && seals.push(event),
  );
  let nonce = 0;
  async function consume(ref) {
    const body = JSON.stringify({ chain: 'source', block: 1, logIndex: 0, nonce: nonce++, ...ref });
    const { receipt } = await node.chain('main').submit(body, { wait: 'executed' });
    return receipt.code ?? receipt.output;
  }
  await node.chain('source').submitMany(['a', 'b'], { wait: 'executed' });
  expect(await consume({})).toBe('not_yet');
  await node.chain('source').flush();
  expect([await consume({}), await consume({ logIndex: 1 })]).toEqual([
    { topic: 'sent', data: 'a' },
    { topic: 'sent', data: 'b' },
  ]);
  expect([await consume({ logIndex: 2 }), await consume({ chain: 'constructor' })]).toEqual([
    'no_such_log',
    'no_such_log',
  ]);
  await node.chain('main').flush();
  expect(seals).toMatchObject([{ sources: [{ chain: 'source', block: 1 }] }]);
});

test('a source that cannot be read stalls its transaction, and the block before it still closes', async () => {
  let down = true;
  const readLog = async () => (down ? Promise.reject(new Error('down')) : { topic: 'up', data: null });
  const app = appOf((tx, ctx) =>
    tx.index === 1 ? ctx.consume({ chain: 'x', block: 1, logIndex: 0 }) : null,
  );
  const { chain, node } = await startAppNode(app, {
    block: { timeMs: 20 },
    wrapStorage: (storage) => ({ ...storage, readLog }),
  });
  const [, stalled] = await chain.submitMany(bodies(3));
  await eventually(() =>
    expect(producerOf(node)).toMatchObject({ state: 'stalled', error: 'down', lag: 2, restarts: 0 }),
  );
  await eventually(() => expect(chain.progress().sealed).toBe(1));
  down = false;
  expect((await chain.tx(stalled.id, { wait: 'executed' })).receipt).toMatchObject({
    output: { topic: 'up' },
  });
});

test('check refuses before sequencing, and a known id keeps its index', async () => {
  const before = await startAppNode(null);
  await before.chain.submit('bad old');
  await before.node.close();
  const check = (tx) => tx.text().startsWith('bad') && Promise.reject(new Error('no bad ones'));
  const { chain } = await startAppNode(
    appOf(() => null, { check }),
    { data: before.data },
  );
  expect(await chain.submitMany(['bad old', 'bad new', 'good'])).toMatchObject([
    { index: 0, duplicate: true },
    { error: { code: 'rejected', detail: 'no bad ones' } },
    { index: 1 },
  ]);
});

describe('genesis and migrate', () => {
  const fail = (ctx) => {
    ctx.set('half', true);
    throw new Error('oops');
  };
  const readAll = (_, ctx) => ctx.list('');
  const outputOf = async (chain, body) => (await chain.submit(body, { wait: 'executed' })).receipt.output;

  test('a genesis that fails stops the start and writes nothing, and one that worked never runs again', async () => {
    const data = scratchDirectory();
    await expect(startAppNode(appOf(readAll, { genesis: fail }), { data })).rejects.toThrow('oops');
    const genesis = (ctx) => ctx.set('from', ctx.params.from);
    await (
      await startAppNode(appOf(readAll, { genesis }), { data, params: { from: 'params' } })
    ).node.close();
    const { chain } = await startAppNode(appOf(readAll, { genesis: fail }), { data });
    expect(await outputOf(chain, 'tx')).toEqual([{ key: 'from', value: 'params' }]);
  });

  test('an app that joins a chain later runs its genesis in its first block', async () => {
    const before = await startAppNode(null);
    const { id } = await before.chain.submit('grouped');
    await before.node.close();
    const { chain } = await startAppNode(
      appOf(readAll, { genesis: (ctx) => ctx.set('k', ctx.block.number) }),
      { data: before.data },
    );
    expect(await outputOf(chain, 'executed')).toEqual([{ key: 'k', value: 2 }]);
    expect(await chain.tx(id)).toMatchObject({ block: 1, receipt: null });
  });

  test('a migrate that fails holds execution and writes nothing, and one that works is part of its block', async () => {
    const { data, node } = await startAppNode(appOf(readAll));
    await node.close();
    const broken = await startAppNode(appOf(readAll, { version: '2', migrate: fail }), { data });
    await broken.chain.submit('waits');
    await eventually(() => expect(producerOf(broken.node).error).toBe('oops'));
    await broken.node.close();

    const migrate = jest.fn((ctx, from) => ctx.set('from', from));
    const { chain } = await startAppNode(
      appOf((_, ctx) => ctx.get('from'), { version: '3', migrate }),
      { data, block: { maxTxs: 1 } },
    );
    await chain.submit('next', { wait: 'sealed' });
    const blocks = await verifiedBlocks(chain);
    expect(blocks.map(({ diff, receipts }) => [diff, receipts[0].output])).toEqual([
      [{ from: '1' }, '1'],
      [{}, '1'],
    ]);
    expect(migrate).toHaveBeenCalledTimes(1);
  });
});
