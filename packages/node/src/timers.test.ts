import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '@pawl/runtime';
import { startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';

const PREFIX = '\0pawl system v1\n';

/** Each body is the source of a function of `ctx`. A timer's data may be one too. */
const run = (source, ctx) => new (async () => {}).constructor('ctx', source)(ctx);
const plain = { name: 'eval', version: '1', execute: (tx, ctx) => run(tx.text(), ctx) };
const timed = {
  ...plain,
  async onTimer({ key, at, data }, ctx) {
    ctx.set('fired', [...((await ctx.get('fired')) ?? []), key]);
    if (data) await run(data, ctx);
    return { key, at, timestamp: ctx.block.timestamp };
  },
};

let serial = 0;
async function start(app = timed, options = {}) {
  const started = await startAppNode(app, { block: { timeMs: 10 }, ...options });
  const { chain } = started;
  const execute = async (source) =>
    (await chain.submit(`${source} // ${serial++}`, { wait: 'executed' })).receipt;
  const untilFired = (keys) =>
    eventually(async () => expect((await chain.state('fired')).value).toEqual(keys));
  async function receipts() {
    const { txs } = await chain.txs();
    return Promise.all(txs.map(async ({ id }) => (await chain.tx(id, { wait: 'executed' })).receipt));
  }
  return { ...started, execute, untilFired, receipts };
}

test('timers fire on an idle chain in the order of their times, each once and none early', async () => {
  const { execute, untilFired, receipts, chain } = await start();
  await execute(
    `for (const [key, ms] of [['c', 150], ['a', -1000], ['b', 70.5]]) ctx.schedule(key, ctx.block.timestamp + ms)`,
  );
  await untilFired(['a', 'b', 'c']);
  const outputs = (await receipts()).flatMap(({ output }) => output ?? []);
  expect(outputs.map(({ at, timestamp }) => Number.isInteger(at) && at <= timestamp)).toEqual([
    true,
    true,
    true,
  ]);
  const { entries } = await chain.listState();
  expect(entries.map(({ key }) => key)).toEqual(['\0pawl/activation', 'fired']);
});

test('a timer waits for the next block rather than run in one that is older than its time', async () => {
  const { execute, untilFired, chain } = await start(timed, { block: { timeMs: 3_600_000 } });
  await execute(`ctx.schedule('a', ctx.block.timestamp + 1)`);
  await sleep(1200);
  expect((await chain.info()).size).toBe(1);
  await chain.flush();
  await untilFired(['a']);
});

test('a timer that is replaced, removed or undone by a revert does not fire', async () => {
  const { execute, untilFired } = await start();
  await execute(`for (const key of ['moved', 'removed', 'kept']) ctx.schedule(key, Date.now() + 3_600_000)`);
  await execute(`ctx.schedule('undone', 0); ctx.unschedule('kept'); throw new Error('no')`);
  await execute(
    `ctx.schedule('saved', 0); ctx.savepoint(); ctx.schedule('unsaved', 0); throw new Error('no')`,
  );
  await untilFired(['saved']);
  await execute(`ctx.unschedule('removed'); ctx.unschedule('never set'); ctx.schedule('moved', 1)`);
  await untilFired(['saved', 'moved']);
  expect((await execute(`ctx.schedule('kept', 2)`)).outcome).toBe('succeeded');
  await untilFired(['saved', 'moved', 'kept']);
});

test('a claim that is stale when its turn comes reaches no hook, and an earlier timer still goes first', async () => {
  const { execute, untilFired, receipts } = await start();
  await execute(
    `ctx.schedule('a', 1, "ctx.unschedule('b'); ctx.schedule('early', 2)"); ctx.schedule('b', 5); ctx.schedule('c', 6)`,
  );
  await untilFired(['a', 'early', 'c']);
  expect((await receipts())[2]).toMatchObject({
    outcome: 'reverted',
    reason: expect.stringContaining('no effect'),
  });
});

test('a timer whose hook throws is reverted and spent', async () => {
  const { execute, untilFired, receipts } = await start();
  await execute(
    `ctx.schedule('bad', 1, "ctx.schedule('bad', 1); throw new Error('oh')"); ctx.schedule('good', 2)`,
  );
  await untilFired(['good']);
  expect(await receipts()).toMatchObject([{}, { code: 'app', reason: 'oh' }, { outcome: 'succeeded' }]);
});

test.each([
  [`ctx.schedule('a', 'soon')`, 'time must be a number of Unix milliseconds from 0 to 2^53, but is a string'],
  [`ctx.schedule('a', NaN)`, 'but is NaN'],
  [`ctx.schedule('a', Infinity)`, 'but is Infinity'],
  [`ctx.schedule('a', -1)`, 'but is -1'],
  [`ctx.schedule('a', new Date())`, 'but is an object'],
  [`ctx.schedule('', 1)`, 'must not be empty'],
  [`ctx.schedule('a', 1, 1n)`, "timer's data cannot be stored"],
  [`ctx.schedule('a', 1, 'x'.repeat(70_000))`, 'may take 65536 bytes'],
  [`for (let i = 0; ; i++) ctx.schedule('a' + i, 1)`, 'may take 1048576 bytes'],
  [`ctx.set('\\0pawl/timer/a', 1)`, "are Pawl's own"],
])('%s reverts, and says why', async (source, reason) => {
  const { execute, chain } = await start();
  expect((await execute(source)).reason).toContain(reason);
  expect((await chain.listState()).entries).toHaveLength(1);
});

test("the app sees none of Pawl's keys, not even those of the timer that it has just set", async () => {
  const { execute } = await start();
  await execute(`ctx.set('\\0a', 1); ctx.set('z', 2); ctx.schedule('old', Date.now() + 1e7)`);
  const { output } = await execute(`ctx.schedule('new', Date.now() + 1e7);
    const keys = async (options) => (await ctx.list('', options)).map(({ key }) => key);
    return [await keys(), await keys({ reverse: true }), await ctx.get('\\0pawl/activation'), await ctx.get('\\0pawl/timer/new')]`);
  expect(output).toEqual([['\0a', 'z'], ['z', '\0a'], null, null]);
});

test('a timer that sets itself for now, again and again, stops neither users nor other timers', async () => {
  const looping = {
    ...timed,
    onTimer: (timer, ctx) =>
      timer.key === 'loop' ? ctx.schedule('loop', ctx.block.timestamp) : timed.onTimer(timer, ctx),
  };
  const { execute, untilFired, chain } = await start(looping, {
    config: { chains: { main: { maxUnexecutedTxs: 1 } } },
  });
  const began = performance.now();
  await execute(`ctx.schedule('loop', 0); ctx.schedule('other', ctx.block.timestamp + 100)`);
  await untilFired(['other']);
  for (let i = 0; i < 20; i++) expect((await execute(`return ${i}`)).output).toBe(i);
  // It rests between rounds, whatever the machine's speed.
  expect((await chain.info()).size).toBeLessThan(30 + (performance.now() - began) / 2);
});

test('slow timers take turns with users', async () => {
  const slow = {
    ...plain,
    onTimer: async (_, ctx) => (await sleep(120), ctx.set('n', (await ctx.get('n')) + 1)),
  };
  const { execute, chain } = await start(slow);
  await execute(`for (let i = 0; i < 400; i++) ctx.schedule('t' + i, 7)`);
  await eventually(async () => expect((await chain.state('n')).value).toBeGreaterThan(2));
  const fired = (await chain.state('n')).value;
  expect((await execute(`return ctx.get('n')`)).output).toBeLessThan(fired + 6);
});

test('a pause holds timers', async () => {
  let skewMs = 0;
  const { execute, untilFired, chain } = await start(timed, {
    clock: { ...systemClock, now: () => Date.now() + skewMs },
  });
  await execute(`ctx.schedule('a', ctx.block.timestamp + 60_000)`);
  await chain.pause();
  skewMs = 60_000;
  await sleep(1300);
  expect((await chain.info()).size).toBe(1);
  await chain.resume();
  await untilFired(['a']);
});

test('timers of genesis and of migrate fire with no transaction at all, and one that waits outlives a crash', async () => {
  const first = await start({
    ...timed,
    genesis: (ctx) => (ctx.schedule('genesis', 0), ctx.schedule('late', Date.now() + 1e7)),
  });
  await first.untilFired(['genesis']);
  await first.crash();
  const clock = { ...systemClock, now: () => Date.now() + 1e7 };
  const second = await start(
    { ...timed, version: '2', migrate: (ctx) => ctx.schedule('migrate', 0) },
    { data: first.data, clock },
  );
  await second.untilFired(['genesis', 'migrate', 'late']);
});

test('many timers of one moment all fire', async () => {
  const counting = { ...plain, onTimer: async (_, ctx) => ctx.set('fired', (await ctx.get('fired')) + 1) };
  const { execute, untilFired, chain } = await start(counting);
  await execute(`for (let i = 0; i < 2000; i++) ctx.schedule('t' + i, 7)`);
  await untilFired(2000);
  expect((await chain.info()).size).toBe(2001);
});

describe('activation', () => {
  const echo = {
    name: 'echo',
    version: '1',
    prepare: (tx) => tx.text().length,
    execute: (tx) => tx.prepared,
  };

  test('without it, any body and any key are ordinary, and nothing can be scheduled', async () => {
    const { execute, chain } = await start(plain);
    expect(await chain.submit(`${PREFIX}{}`)).toMatchObject({ index: 0 });
    expect((await execute(`ctx.set('\\0pawl/a', 1); return ctx.list('')`)).output).toEqual([
      { key: '\0pawl/a', value: 1 },
    ]);
    expect((await execute(`ctx.schedule('a', 1)`)).reason).toContain('needs an app that has onTimer');
  });

  test('refuses forged bodies for good, and a known one still gets its index', async () => {
    const first = await start(echo);
    await first.chain.submit(`${PREFIX}old`, { wait: 'sealed' });
    await first.node.close();
    for (const app of [{ ...echo, onTimer() {} }, echo]) {
      const { chain, node } = await start(app, { data: first.data });
      await eventually(async () =>
        expect((await chain.state('\0pawl/activation')).value).toMatchObject({ index: 1 }),
      );
      expect(
        await chain.submitMany([`${PREFIX}{"kind":"open"}`, `${PREFIX}old`, `\0pawl ${serial++}`]),
      ).toMatchObject([
        { error: { code: 'invalid', detail: expect.stringContaining('system transaction') } },
        { index: 0, duplicate: true },
        { duplicate: false },
      ]);
      await node.close();
    }
  });

  test('leaves a look-alike that was sequenced before it an ordinary transaction', async () => {
    const first = await start({ ...echo, execute: () => new Promise(() => undefined) });
    const { id } = await first.chain.submit(`${PREFIX}{"kind":"open"}`);
    await first.crash();
    const { chain } = await start({ ...echo, onTimer() {} }, { data: first.data });
    expect((await chain.tx(id, { wait: 'executed' })).receipt).toMatchObject({ output: 31 });
  });

  test('never shows the app the transaction that opens its block, even after a crash before that block', async () => {
    const first = await start(echo);
    await first.chain.submit('a', { wait: 'sealed' });
    await first.node.close();
    const hooked = { ...echo, version: '2', onTimer() {} };
    const second = await start(
      { ...hooked, migrate: () => new Promise(() => undefined) },
      { data: first.data },
    );
    await eventually(async () => expect((await second.chain.info()).size).toBe(2));
    await second.crash();
    const { receipts } = await start(hooked, { data: first.data });
    expect(await receipts()).toMatchObject([{ output: 1 }, { outcome: 'succeeded', output: null }]);
  });

  test.each(['\0pawl/mine', '\0pawl/activation'])('is refused if the app has the key %j', async (key) => {
    const first = await start(plain);
    await first.execute(
      `ctx.set(${JSON.stringify(key)}, { index: 0, asOf: 0, salt: 'a', signature: 'AAAA' })`,
    );
    await first.node.close();
    await expect(start(timed, { data: first.data })).rejects.toMatchObject({
      name: 'ConfigError',
      message: expect.stringContaining(JSON.stringify(key)),
    });
    const again = await start(plain, { data: first.data });
    expect((await again.execute(`return (await ctx.list('')).length`)).output).toBe(1);
  });
});
