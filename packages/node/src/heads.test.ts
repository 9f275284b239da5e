import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CROSS_L2_INBOX, EXECUTING_MESSAGE_TOPIC, type LogRef } from '@pawl/actors';
import { inProcessRunner, type App } from '@pawl/app-host';
import { keccak256 } from '@pawl/evm';
import { pack, Space } from '@pawl/journal';
import { checkDirectory } from '@pawl/recovery';
import { systemClock } from '@pawl/runtime';
import { startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';
import { executingLog, FakeEvm, word } from '../../../test/support/fake-evm';
import { headNumbers, headsReach, monitorOf } from '../../../test/support/following';
import { tamper } from '../../../test/support/history';
import { ANCHOR, MessageWorld } from '../../../test/support/message-world';
import { startTestNode, type TestNodeOptions } from '../../../test/support/node';

/** Emits what it is sent, or consumes it if it is a reference to a log. */
const relay: App<unknown> = {
  name: 'relay',
  version: '1',
  async execute(tx, ctx) {
    const { consume, emit = [] } = tx.json() as { consume?: LogRef; emit?: string[] };
    for (const topic of emit) ctx.emit(topic, tx.index);
    return consume ? ctx.consume(consume) : null;
  },
};

function following(chains: readonly FakeEvm[], startBlock: number | null = null) {
  const entries = chains.map(
    ({ id }) => [`evm${id}`, { rpc: `http://127.0.0.1/${id}`, chainId: id, startBlock, pollMs: 5 }] as const,
  );
  const byUrl = new Map(entries.map(([, { rpc }], i) => [rpc as string, chains[i]]));
  return {
    config: { follow: Object.fromEntries(entries) },
    readEvm: (url: string) => byUrl.get(url) as FakeEvm,
  };
}

describe('sequenced chains', () => {
  const manual = {
    app: 'app.ts',
    block: { timeMs: 0 },
    batch: { maxDelayMs: 0 },
    settlement: { kind: 'manual' },
  } as const;
  async function threeChains(options: TestNodeOptions = {}) {
    const started = await startTestNode({
      ...options,
      config: { chains: { a: manual, b: manual, c: manual } },
      startRunner: async (runner) => inProcessRunner(relay, runner.storage, runner),
    });
    return { ...started, a: started.node.chain('a'), b: started.node.chain('b'), c: started.node.chain('c') };
  }
  const first = (chain: string) =>
    JSON.stringify({ consume: { chain, block: 1, logIndex: 0 }, emit: ['passed on'] });

  test('an empty store has six heads, and a first block without logs advances them all', async () => {
    const { chain } = await startTestNode({
      config: { chains: { main: { block: { timeMs: 0 }, settlement: { finalizeAfterMs: 0 } } } },
    });
    const six = ({ number, hash }: { number: number; hash: string }) => [
      ...Array<unknown>(6).fill({ number, hash }),
      null,
    ];
    expect(Object.values(await chain.heads())).toEqual(six(await chain.block(0)));
    expect(await chain.submit('one', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
    expect(Object.values(await chain.heads())).toEqual(six(await chain.block(1)));
  });

  test('safety is transitive, falls back with its source, and lasts through a crash', async () => {
    const { a, b, c, data, crash } = await threeChains();
    await a.submit('{"emit":["sent"]}', { wait: 'sealed' });
    const { receipt } = await b.submit(first('a'), { wait: 'sealed' });
    expect(receipt).toMatchObject({
      output: { topic: 'sent', data: 0 },
      consumed: [{ chain: 'a', block: 1, logIndex: 0 }],
    });
    const { id } = await c.submit(first('b'), { wait: 'sealed' });
    for (const chain of [b, c]) await chain.settle({ safe: 1, finalized: 1 });

    await headsReach(c, [1, 1, 1], [1, 0, 0]);
    expect((await c.heads()).blocked).toEqual({
      level: 'safe',
      block: 1,
      source: { chain: 'b', block: 1, logIndex: 0 },
      reason: 'waiting: its source is not cross-safe yet',
    });
    expect(await c.tx(id)).toMatchObject({ status: 'sealed' });
    await a.settle({ safe: 1 });
    expect(await c.tx(id, { wait: 'safe' })).toMatchObject({ status: 'safe' });
    await a.settle({ safe: 0 });
    await headsReach(c, [1, 1, 1], [1, 0, 0]);

    const before = await c.heads();
    await crash();
    const again = await threeChains({ data });
    expect(await again.c.heads()).toEqual(before);
    await again.a.settle({ safe: 1, finalized: 1 });
    expect(await again.c.tx(id, { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
    expect((await again.c.heads()).blocked).toBeNull();
  });

  test('a log is looked up on the chain that is named, and only in a sealed block', async () => {
    const { a, b, c } = await threeChains();
    await b.submit('{"emit":["own"]}', { wait: 'sealed' });
    await c.submit('{}', { wait: 'sealed' });
    const codeOf = async (chain: string) => (await b.submit(first(chain), { wait: 'sealed' })).receipt?.code;
    expect([await codeOf('a'), await codeOf('b'), await codeOf('c'), await codeOf('constructor')]).toEqual([
      'not_yet',
      null,
      'no_such_log',
      'no_such_log',
    ]);
    expect(await headNumbers(a)).toEqual({ local: [0, 0, 0], cross: [0, 0, 0] });
  });

  test('sealed logs come in pages, which split only a block that is too large for one', async () => {
    const { chain } = await startAppNode(relay);
    for (const emit of [['x', 'y', 'x'], ['y'], [], ['x', 'x']]) {
      await chain.submit(JSON.stringify({ emit }));
      await chain.flush();
    }
    await chain.submit('{"emit":["pending"]}', { wait: 'executed' });
    const page = async (filter: object) => {
      const { logs, next } = await chain.logs(filter);
      return `${logs.map(({ block, logIndex }) => `${block}.${logIndex}`).join(' ')} > ${next}`;
    };
    expect(await page({})).toBe('1.0 1.1 1.2 2.0 4.0 4.1 > 5');
    expect(await page({ limit: 2 })).toBe('1.0 1.1 > 1:2');
    expect(await page({ from: '1:2', limit: 3 })).toBe('1.2 2.0 > 4');
    expect(await page({ from: '1:2', to: 1 })).toBe(' > 1:2');
    for (const from of [1.5, -1, '1:', `1:${2 ** 53}`])
      await expect(chain.logs({ from })).rejects.toMatchObject({ code: 'invalid' });
    expect(await page({ from: 2, limit: 2 })).toBe('2.0 > 4');
    expect(await page({ topic: 'y', to: 4 })).toBe('1.1 2.0 > 4');
    expect(await page({ from: 9 })).toBe(' > 9');
    await expect(chain.logs({ address: CROSS_L2_INBOX })).rejects.toMatchObject({ code: 'invalid' });
  });
});

describe('followed chains', () => {
  const LOG = { origin: `0x${'ab'.repeat(20)}`, topics: [word(0xa)], data: '0x' };

  test('heads are null until there is an anchor, and blocks without logs advance them all', async () => {
    const evm = new FakeEvm(901);
    evm.mineEmpty(5);
    evm.tags = { safe: null, finalized: null };
    const { node } = await startTestNode(following([evm]));
    const chain = node.chain('evm901');
    await eventually(() => expect(monitorOf(node, 'evm901')?.error).toMatch(/no finalized block/));
    expect(Object.values(await chain.heads())).toEqual(Array(7).fill(null));
    evm.tags.finalized = 2;
    await headsReach(chain, [5, 2, 2]);
    evm.mineEmpty(600);
    evm.tags = { safe: 590, finalized: 580 };
    await headsReach(chain, [605, 590, 580]);
    expect(monitorOf(node, 'evm901')).toMatchObject({ error: null, lag: 0 });
  });

  test('safe may fall back as far as finalized, finalized never falls, and an idle chain writes nothing', async () => {
    const evm = new FakeEvm(901);
    const { node } = await startTestNode(following([evm], 0));
    evm.mineEmpty(9);
    evm.tags = { safe: 7, finalized: 4 };
    await headsReach(node.chain('evm901'), [9, 7, 4]);
    evm.tags = { safe: 1, finalized: 1 };
    await headsReach(node.chain('evm901'), [9, 4, 4]);

    const { high } = node.status().watermarks;
    evm.tags = { safe: null, finalized: null };
    const polls = jest.spyOn(evm, 'header');
    await eventually(() => expect(polls.mock.calls.length).toBeGreaterThan(30));
    expect(node.status().watermarks.high).toBe(high);
  });

  test('a node that has had no finalized block for a minute shows in status', async () => {
    const evm = new FakeEvm(901);
    evm.tags = { safe: null, finalized: null };
    const clock = { ...systemClock, monotonic: () => 1000 * performance.now() };
    const { node } = await startTestNode({ ...following([evm], 0), clock });
    await eventually(() =>
      expect(monitorOf(node, 'evm901')?.error).toMatch(/no finalized block.*confirmations/),
    );
  });

  test('blocks that need each other advance together, also if a timestamp falls between them', async () => {
    const [a, b] = [new FakeEvm(901), new FakeEvm(902)];
    const time = a.tip.timestamp + 10;
    const payloadHash = await keccak256(word(0xa));
    const execute = (chainId: number, block: number, timestamp: number) =>
      executingLog({ ...LOG, chainId, block, logIndex: 0, timestamp, payloadHash });
    a.mine([LOG, execute(902, 2, time - 5)], time);
    b.mine([execute(901, 1, time)], time);
    b.mine([LOG, execute(902, 2, time - 5)], time - 5);
    const { node } = await startTestNode(following([a, b], 0));
    await headsReach(node.chain('evm901'), [1, 0, 0]);
    await headsReach(node.chain('evm902'), [2, 0, 0]);
  });

  test.each([
    ['block 1', ['f', 1], (node) => node.supervisor.checkBlock('evm901', 1, word(1))],
    ['log 1 of block 1', ['g', 1, 1], (node) => node.chain('evm901').logs()],
    [
      'log 0 of block 2',
      ['g', 2, 0],
      (node) => node.supervisor.checkMessage('evm901', { block: 2, logIndex: 0 }),
    ],
  ] as const)(
    'the lost row of %s stops the node, and gets no other answer',
    async (what, [table, ...parts], ask) => {
      const evm = new FakeEvm(901);
      for (let i = 0; i < 3; i++) evm.mine([LOG, LOG, LOG]);
      const first = await startTestNode(following([evm], 0));
      await headsReach(first.node.chain('evm901'), [3, 0, 0]);
      await first.node.drain();
      await first.node.close();
      const key = pack(Space.projections, Buffer.from(table), 'evm901', ...parts);
      await tamper(first.data, async () => [{ kind: 'delete', key }]);
      const { node } = await startTestNode({ ...following([evm], 0), data: first.data });
      await expect(ask(node)).rejects.toThrow(`The index of "evm901" lacks ${what}`);
      expect(node.failure).toMatchObject({ name: 'DamageError' });
    },
  );

  test('a malformed message is invalid, and indexing goes on', async () => {
    const evm = new FakeEvm(901);
    const { node } = await startTestNode(following([evm], 0));
    const forged = { ...LOG, topics: [EXECUTING_MESSAGE_TOPIC] };
    evm.mine([forged]);
    evm.mine([{ ...forged, origin: CROSS_L2_INBOX }]);
    evm.mine();
    await headsReach(node.chain('evm901'), [3, 0, 0], [1, 0, 0]);
    expect((await node.chain('evm901').heads()).blocked).toMatchObject({
      block: 2,
      source: null,
      reason: expect.stringMatching(/malformed/),
    });
  });

  test('a message waits for its chain to be added to the config', async () => {
    const [source, executor] = [new FakeEvm(901), new FakeEvm(902)];
    const { timestamp } = source.mine([LOG]);
    executor.mine([
      executingLog({
        ...LOG,
        block: 1,
        logIndex: 0,
        timestamp,
        chainId: 901,
        payloadHash: await keccak256(word(0xa)),
      }),
    ]);
    const { node, data } = await startTestNode(following([executor]));
    await eventually(async () =>
      expect((await node.chain('evm902').heads()).blocked?.reason).toMatch(/^unknown_chain/),
    );
    await node.close();
    const again = await startTestNode({ ...following([executor, source]), data });
    await headsReach(again.node.chain('evm902'), [1, 0, 0]);
  });

  test('a source that cannot be read stalls its transaction, and never reverts it', async () => {
    const evm = new FakeEvm(901);
    evm.mine([LOG]);
    evm.mine();
    const { node, chain } = await startAppNode(relay, following([evm], 2));
    await headsReach(node.chain('evm901'), [2, 2, 2]);
    const outage = jest.spyOn(evm, 'receipts').mockRejectedValue(new Error('down'));
    const { id } = await chain.submit(
      JSON.stringify({ consume: { chain: 'evm901', block: 1, logIndex: 0 } }),
    );
    await eventually(() => expect(outage.mock.calls.length).toBeGreaterThan(1));
    expect(await chain.tx(id)).toMatchObject({ status: 'sequenced' });
    outage.mockRestore();
    expect((await chain.tx(id, { wait: 'executed' })).receipt).toMatchObject({
      outcome: 'succeeded',
      output: LOG,
    });
  });

  test('with its archives moved away, a pruned chain still has its logs, and can be consumed and rewound', async () => {
    const evm = new FakeEvm(901);
    for (let i = 0; i < 100; i++) evm.mine([LOG]);
    evm.tags = { safe: 95, finalized: 90 };
    const archive = { keepBytes: 0, segmentBytes: 4000 };
    const options = {
      config: {
        follow: { evm: { rpc: 'http://127.0.0.1', chainId: 901, startBlock: 0, pollMs: 5, archive } },
      },
      readEvm: () => evm,
    };
    const first = await startAppNode(relay, options);
    const segments = () => readdirSync(join(first.data, 'archive')).filter((name) => name.endsWith('.seg'));
    await eventually(() => expect(segments().length).toBeGreaterThan(5));
    await first.node.close();
    for (const name of segments()) rmSync(join(first.data, 'archive', name));

    evm.rewindTo(92);
    evm.mine();
    const { node, chain } = await startAppNode(relay, { ...options, data: first.data });
    await headsReach(node.chain('evm'), [93, 92, 90]);
    expect((await node.chain('evm').logs()).logs).toHaveLength(92);
    const consume = JSON.stringify({ consume: { chain: 'evm', block: 1, logIndex: 0 } });
    expect((await chain.submit(consume, { wait: 'executed' })).receipt).toMatchObject({ output: LOG });
  });

  test('logs are filtered in either case of hex, and a page is cut by bytes, even if it finds nothing', async () => {
    const evm = new FakeEvm(901);
    evm.mine(Array(6).fill({ ...LOG, data: `0x${'00'.repeat(512 * 1024)}` }));
    const wanted = { origin: `0x${'cd'.repeat(20)}`, topics: [word(0xb), word(0xa)], data: '0x0102' };
    evm.mine([LOG, wanted]);
    const chain = (await startTestNode(following([evm]))).node.chain('evm901');
    await headsReach(chain, [2, 0, 0]);
    const { logs, next } = await chain.logs();
    expect([logs.length, next]).toEqual([4, '1:4']);
    const found = { logs: [{ block: 2, logIndex: 1, ...wanted }], next: 3 };
    expect(await chain.logs({ address: `0x${'CD'.repeat(20)}` })).toEqual({ logs: [], next });
    expect(await chain.logs({ address: `0x${'CD'.repeat(20)}`, from: next })).toEqual(found);
    expect(await chain.logs({ topic: word(0xb), from: 2 })).toEqual(found);
    await expect(chain.logs({ topic: 'Transfer' })).rejects.toMatchObject({ code: 'invalid' });
  });

  test.each([
    [
      'another chain id',
      { follow: { evm901: { rpc: 'http://127.0.0.1', chainId: 5 } } },
      /is chain 901 in this data directory/,
    ],
    ['a followed chain as sequenced', { chains: { main: {}, evm901: {} } }, /belongs under "follow"/],
    [
      'a sequenced chain as followed',
      {
        chains: {},
        follow: { main: { retired: true, chainId: 5 }, evm901: { retired: true, chainId: 901 } },
      },
      /belongs under "chains"/,
    ],
    [
      'one chain id twice',
      { follow: { evm901: { retired: true, chainId: 901 }, twin: { retired: true, chainId: 901 } } },
      /so is that of "evm901"/,
    ],
  ])('a config that gives %s is refused', async (_, config, message) => {
    const { node, data } = await startTestNode(following([new FakeEvm(901)]));
    await headsReach(node.chain('evm901'), [0, 0, 0]);
    await node.close();
    await expect(startTestNode({ data, config, readEvm: () => new FakeEvm(5) })).rejects.toThrow(message);
  });

  test('a whole node comes to the heads from scratch, across reorgs and crashes', async () => {
    const world = new MessageWorld(1);
    const { chains } = world;
    let running = await startTestNode(following(chains, ANCHOR));
    for (let turn = 0; turn < 18; turn++) {
      const stopped = turn % 6 === 5;
      if (stopped) await running.crash();
      for (const chain of chains) {
        const heads = stopped ? null : await running.node.chain(`evm${chain.id}`).heads();
        const finalized = chain.tags.finalized ?? 0;
        const to =
          heads?.blocked?.level === 'unsafe' ? heads.blocked.block - 1 : chain.tip.number - world.below(5);
        if (to < chain.tip.number && world.below(2) === 0) {
          chain.rewindTo(Math.max(to, finalized));
          chain.mine([], chain.tip.timestamp);
        }
        chain.tags = {
          safe: Math.max(finalized, chain.tip.number - world.below(3)),
          finalized: Math.max(finalized, chain.tip.number - 8),
        };
      }
      for (let i = 0; i < 3; i++) world.mineRound();
      if (stopped) running = await startTestNode({ ...following(chains, ANCHOR), data: running.data });

      const local = [
        chains.map(({ tip }) => tip.number),
        chains.map(({ tags }) => tags.safe ?? 0),
        chains.map(({ tags }) => tags.finalized ?? 0),
      ];
      const cross = local.map((heads) => world.crossHeads(chains, heads));
      for (const [i, { id, tip }] of chains.entries()) {
        const chain = running.node.chain(`evm${id}`);
        await eventually(async () => expect((await chain.heads()).localUnsafe?.hash).toBe(tip.hash));
        await headsReach(
          chain,
          local.map((heads) => heads[i]) as never,
          cross.map((heads) => heads[i]) as never,
        );
      }
      expect(running.node.status().actors.filter(({ restarts }) => restarts > 0)).toEqual([]);
    }
    await running.node.close();
    expect(await checkDirectory(running.data)).toMatchObject({ ok: true, problems: [] });
  });
});
