import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { eventually } from '../../../../test/support/eventually';
import { evalApp, RUN, startApp } from '../fixtures/running-app';
import { MemoryStorage } from '../state/memory-storage';

const HARMS = [
  ['spins', 'for (;;);', 'timeout', 'The app did not finish within 300 ms'],
  ['hangs', 'await new Promise(() => {});', 'timeout', 'The app did not finish within 300 ms'],
  ['exits', 'process.exit(3);', 'app', 'The app exited with code 3'],
  ['aborts', 'process.abort();', 'app', "The app's process was ended by SIGABRT"],
  [
    'makes an array that V8 cannot hold',
    `'x'.repeat(1.4e8).split('');`,
    'limit',
    'The app ran out of memory',
  ],
];
const limitFor = (code: string) => (code === 'timeout' ? { txTimeoutMs: 300 } : {});

test.each(HARMS)('a body that %s in `check` is refused, and no other', async (_, harm, code, reason) => {
  const { check } = await startApp(evalApp('check'), limitFor(code));
  const sleeper = check('await new Promise((done) => setTimeout(done, 100));');
  expect(await check('1', `throw new Error('no')`, harm, '2')).toEqual([null, 'no', reason, null]);
  expect(await sleeper).toEqual([null]);
});

test.each(HARMS.filter((_, at) => at % 2 === 0))(
  'a body that %s in `prepare` is refused at admission, and reverts if it was sequenced',
  async (_, harm, code, reason) => {
    const { check, execute } = await startApp(evalApp('prepare'), limitFor(code));
    expect(await check(harm)).toEqual([reason]);
    expect(await execute('return 1', harm, `throw new Error('no')`, 'return 2')).toMatchObject([
      { output: 1 },
      { code, reason },
      { code: 'app', reason: 'no' },
      { output: 2 },
    ]);
  },
);

test('a body is not refused for what an earlier one left behind', async () => {
  const { check, deaths } = await startApp(evalApp('check'));
  await check('setInterval(() => globalThis.now && process.exit(1), 5);');
  expect(await check('globalThis.now = true; await new Promise((done) => setTimeout(done, 50));')).toEqual([
    null,
  ]);
  expect(deaths).toHaveLength(1);
});

test.each([
  ['computes', '', availableParallelism() + 1],
  ['waits', 'await new Promise((done) => setTimeout(done, 10));', 30],
])('a check that %s for long does not hold up the requests behind it', async (_, pause, count) => {
  const { check, directory } = await startApp(evalApp('check'));
  const go = join(directory, 'go');
  const slow = Array.from({ length: count }, () =>
    check(`while (!require('fs').existsSync('${go}')) { ${pause} }`),
  );
  expect(await check('1', 'throw 2')).toEqual([null, '2']);
  writeFileSync(go, '');
  expect(await Promise.all(slow)).toEqual(Array(count).fill([null]));
});

test('a check that waits and then computes does not hold up the next request', async () => {
  const { check, directory, logged } = await startApp(evalApp('check'));
  const go = join(directory, 'go');
  const slow = check(
    `await new Promise((done) => setTimeout(done, 30)); console.log('computing'); while (!require('fs').existsSync('${go}'));`,
  );
  await eventually(() => expect(logged).toEqual(['info computing']));
  expect(await check('1')).toEqual([null]);
  writeFileSync(go, '');
  expect([await slow, logged]).toEqual([[null], ['info computing']]);
});

test('a check that was given up on reads no more', async () => {
  const { check, storage } = await startApp(evalApp('check'), { txTimeoutMs: 300 });
  const getMany = jest.spyOn(storage, 'getMany');
  const poll = `for (;;) await new Promise((done) => setTimeout(done, 20)), await ctx.get('a');`;
  expect(await check(poll)).toEqual(['The app did not finish within 300 ms']);
  getMany.mockClear();
  expect(await check('await new Promise((done) => setTimeout(done, 100));')).toEqual([null]);
  expect(getMany).not.toHaveBeenCalled();
});

const compute = (ms: number) => `for (const end = Date.now() + ${ms}; Date.now() < end; );`;

test('`prepare` and `check` each have the whole limit', async () => {
  const { check, deaths } = await startApp(evalApp('prepare', 'check'), { txTimeoutMs: 600 });
  expect([await check('await new Promise((done) => setTimeout(done, 400));')]).toEqual([[null]]);
  expect(await check(...Array(100).fill(compute(10)))).toEqual(Array(100).fill(null));
  expect(deaths).toEqual([]);
});

test('checks that compute after a read are given out in pieces that fit the limit', async () => {
  const { check, deaths } = await startApp(evalApp('check'), { txTimeoutMs: 400 });
  const body = `await ctx.get('a'); ${compute(10)}`;
  await check(body, body);
  expect(await check(...Array(160).fill(body))).toEqual(Array(160).fill(null));
  expect(deaths).toEqual([]);
});

test('`check` answers while `execute` spins', async () => {
  const { execute, check, logged } = await startApp(evalApp('check', 'execute'));
  execute(`console.log('spinning'); for (;;);`).catch(() => undefined);
  await eventually(() => expect(logged).toEqual(['info spinning']));
  expect(await check('1')).toEqual([null]);
});

test('a large request is prepared on more than one core, and each body once', async () => {
  const { check, execute } = await startApp(evalApp('prepare'));
  const work = `for (const end = Date.now() + 2; Date.now() < end; ); return [process.pid, globalThis.n = (globalThis.n ?? 0) + 1];`;
  const bodies = Array.from({ length: 600 }, (_, n) => `${work} // ${n}`);
  expect(new Set(await check(...bodies))).toEqual(new Set([null]));
  const counts = new Map(
    (await execute(...bodies)).map(({ output }) => output as [number, number]).sort((a, b) => a[1] - b[1]),
  );
  expect(counts.size).toBeGreaterThanOrEqual(Math.min(2, availableParallelism()));
  expect([...counts.values()].reduce((sum, count) => sum + count)).toBe(600);
});

test('the checks of a request read state together, and a failed read refuses no body', async () => {
  const storage = new MemoryStorage(async () => 'not_yet');
  storage.apply([['account/7', '1']]);
  const getMany = jest.spyOn(storage, 'getMany');
  const { check } = await startApp(evalApp('check'), { storage });
  const bodies = Array.from({ length: 200 }, (_, n) => `if (await ctx.get('account/${n}')) throw 'taken';`);
  expect(await check(...bodies)).toEqual(bodies.map((_, n) => (n === 7 ? 'taken' : null)));
  expect(getMany.mock.calls.length).toBeLessThan(20);

  getMany.mockRejectedValue(new Error('EIO'));
  await expect(check(`await ctx.get('a').catch(() => { throw 'no'; })`)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('EIO'),
  });
});

test('`check` sees the writes of a `migrate` that waits for its first transaction', async () => {
  const storage = new MemoryStorage(async () => 'not_yet');
  storage.apply(['old/a', 'old/b', 'z'].map((key) => [key, '1']));
  let due = { setup: { hook: 'migrate', from: '0' }, block: { number: 1, timestamp: 1 } } as const;
  const recent = {
    getMany: (keys) => storage.getMany(keys),
    scan: (scan) => storage.scan({ ...scan, limit: 1 }),
    executedTo: () => 0,
    dueSetup: () => due,
  };
  const source = `${RUN} export default { name: 'a', version: '1', execute() {}, check: run,
    async migrate(ctx) { for (const { key } of await ctx.list('old/')) ctx.delete(key), ctx.set('new' + key.slice(3), 2); } };`;
  const { check } = await startApp({ 'app.js': source }, { storage, recent });
  const look = `throw [await ctx.get('new/a'), await ctx.get('old/a'), ...(await ctx.list('')).map(({ key }) => key)].join();`;
  expect(await check(look)).toEqual(['2,,new/a,new/b,z']);
  due = null;
  expect(await check(look)).toEqual([',1,old/a,old/b,z']);
});
