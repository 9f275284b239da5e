import { setTimeout as sleep } from 'node:timers/promises';
import { inProcessRunner } from '@pawl/app-host';
import { eventually } from '../../../test/support/eventually';
import { startTestNode } from '../../../test/support/node';
import { parseConfig } from './config/load';

/** A body is a list of logs to emit, each as its topic and its data. */
const sender = {
  name: 'sender',
  version: '1',
  execute: (tx, ctx) => tx.json().forEach(([topic, data]) => ctx.emit(topic, data)),
};
const receiver = {
  ...sender,
  async onLog(log, ctx) {
    if (log.data === 'bad') throw new Error('a bad log');
    ctx.set('got', [...((await ctx.get('got')) ?? []), log.data]);
    return log;
  },
};

async function start(inbox, { data = undefined, main = receiver, eastBlockMs = 10 } = {}) {
  const chains = {
    main: { app: 'a', inbox, block: { timeMs: 10 } },
    east: { app: 'b', block: { timeMs: eastBlockMs } },
  };
  const started = await startTestNode({
    data,
    config: { chains },
    startRunner: async (options) =>
      inProcessRunner(options.chain === 'main' ? main : sender, options.storage, options),
  });
  const { chain, node } = started;
  const east = node.chain('east');
  const emit = (...logs) => east.submit(JSON.stringify(logs), { wait: 'sealed' });
  const untilGot = (all) => eventually(async () => expect((await chain.state('got')).value).toEqual(all));
  async function systemTxs() {
    const { txs } = await chain.txs();
    const claimOf = (body) => JSON.parse(Buffer.from(body, 'base64').subarray(16).toString());
    return Promise.all(
      txs.map(async ({ id, body }) => ({ ...claimOf(body), ...(await chain.tx(id, { wait: 'executed' })) })),
    );
  }
  return { ...started, east, emit, untilGot, systemTxs };
}

test('each matching log is delivered once and in order, and the block depends on it', async () => {
  const { emit, untilGot, systemTxs } = await start([
    { chain: 'east', topic: 'a' },
    { chain: 'east', topic: 'b' },
    { chain: 'east', topic: 'a' },
  ]);
  await emit(['b', 1], ['other', 2], ['a', 'bad'], ['a', 3]);
  await emit(['b', 'x'.repeat(100_000)]);
  await untilGot([1, 3, 'x'.repeat(100_000)]);
  const consumed = (logIndex) => [{ chain: 'east', block: 1, logIndex }];
  expect(await systemTxs()).toMatchObject([
    { kind: 'subscribe' },
    {
      receipt: {
        output: { chain: 'east', block: 1, logIndex: 0, topic: 'b', data: 1 },
        consumed: consumed(0),
      },
    },
    { receipt: { outcome: 'reverted', reason: 'a bad log', consumed: consumed(2) } },
    { receipt: { outcome: 'succeeded' } },
    { receipt: { outcome: 'succeeded' } },
  ]);
});

test('a log waits until its block is sealed, and while the receiver is paused', async () => {
  const { east, chain, untilGot } = await start([{ chain: 'east' }], { eastBlockMs: 3_600_000 });
  await east.submit('[["a",1]]', { wait: 'executed' });
  await sleep(100);
  await chain.pause();
  await east.flush();
  await sleep(100);
  expect((await chain.state('got')).value).toBeNull();
  await chain.resume();
  await untilGot([1]);
});

test('a changed inbox delivers what is new to it, and nothing a second time', async () => {
  const first = await start([{ chain: 'east', topic: 'a', fromBlock: 2 }]);
  await first.emit(['a', 1], ['b', 2]);
  await first.emit(['a', 3], ['b', 4]);
  await first.untilGot([3]);
  await first.crash();

  const second = await start([], { data: first.data });
  await second.emit(['a', 5]);
  await second.node.close();
  const third = await start([{ chain: 'east' }], { data: first.data });
  await third.untilGot([3, 1, 2, 4, 5]);
});

test('a long stretch of other logs moves the cursor, so that nobody reads it twice', async () => {
  const { emit, untilGot, systemTxs } = await start([{ chain: 'east', topic: 'a' }]);
  for (const block of [1, 2, 3]) await emit(...Array.from({ length: 3000 }, () => ['other', block]));
  await emit(['a', 1]);
  await untilGot([1]);
  expect((await systemTxs()).map(({ kind, receipt }) => `${kind} ${receipt.outcome}`)).toEqual(
    ['subscribe', 'pass', 'pass', 'log'].map((kind) => `${kind} succeeded`),
  );
});

const follow = { l1: { rpc: 'http://127.0.0.1:1', chainId: 1, startBlock: 50 } };

test.each([
  [{ chain: 'nowhere' }, 'chains.main.inbox.0.chain names "nowhere", which is neither'],
  [{ topic: 'a' }, 'chains.main.inbox.0.chain is missing'],
  [{ chain: 'main', address: '0x00' }, 'address is for followed chains'],
  [{ chain: 'l1', address: '0x00' }, 'address must be 0x and 40 hex digits'],
  [{ chain: 'l1', address: 0xab }, 'address must be text, in quotes'],
  [{ chain: 'l1', topic: 'sent' }, 'topic must be 0x and 64 hex digits'],
  [{ chain: 'l1', from: 1 }, 'from is not a setting'],
])('the entry %j is refused', (entry, message) => {
  expect(() => parseConfig({ chains: { main: { inbox: [entry] } }, follow })).toThrow(message);
});

test('a node does not start with an inbox that it could not serve', async () => {
  await expect(start([{ chain: 'east' }], { main: sender })).rejects.toThrow(
    'chains.main.inbox needs an app that has onLog',
  );
  const starting = (entry) => startTestNode({ config: { chains: { main: { inbox: [entry] } }, follow } });
  await expect(starting({ chain: 'l1' })).rejects.toThrow('needs an app that has onLog');
  await expect(starting({ chain: 'l1', fromBlock: 49 })).rejects.toThrow(
    'fromBlock is 49, and "l1" is followed only from block 50',
  );
});
