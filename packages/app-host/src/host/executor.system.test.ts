import { execFileSync, spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatWrites } from '@pawl/actors';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { isRunning } from '../../../../test/support/process';
import { evalApp, startApp } from '../fixtures/running-app';
import { MemoryStorage } from '../state/memory-storage';

const APP = evalApp('execute');
const COUNT = `const n = (await ctx.get('n')) + 1; ctx.set('n', n); return n;`;
const nap = (ms: number) => `await new Promise((done) => setTimeout(done, ${ms}));`;

/** Code that leaves a mark each time that it runs, and the marks so far. */
function marking() {
  const file = join(scratchDirectory(), 'marks');
  writeFileSync(file, '');
  return {
    file,
    mark: `require('fs').appendFileSync(${JSON.stringify(file)}, process.pid + ' ');`,
    pids: () => readFileSync(file, 'utf8').split(' ').slice(0, -1).map(Number),
  };
}

function blockingAddon() {
  const directory = scratchDirectory();
  const [source, addon] = ['block.c', 'block.node'].map((name) => join(directory, name));
  writeFileSync(
    source,
    `#include <node_api.h>
     #include <unistd.h>
     static napi_value block(napi_env env, napi_callback_info info) { for (;;) pause(); }
     NAPI_MODULE_INIT() { napi_create_function(env, "block", 5, block, NULL, &exports); return exports; }`,
  );
  execFileSync('cc', [
    '-shared',
    '-fPIC',
    `-I${dirname(process.execPath)}/../include/node`,
    '-o',
    addon,
    source,
  ]);
  return `require(${JSON.stringify(addon)})();`;
}

describe('a transaction that breaks its process', () => {
  test.each([
    ['spins', 'for (;;);', 'timeout'],
    ['spins through promises', `for (;;) await ctx.get('n');`, 'timeout'],
    [
      'spins through storage',
      `for (;;) await ctx.consume({ chain: 'x', block: 1, logIndex: 0 }).catch(() => {});`,
      'timeout',
    ],
    ['hangs', 'await new Promise(() => {});', 'timeout'],
    ['polls for ever', `for (;;) ${nap(1)}`, 'timeout'],
    ['blocks in a native addon', blockingAddon, 'timeout'],
    ['exits', 'process.exit(0);', 'app'],
    ['aborts', 'process.abort();', 'app'],
    ['kills its process', `process.kill(process.pid, 'SIGKILL'); ${nap(5000)}`, 'app'],
    ['closes the pipe to the node', `require('fs').closeSync(4);`, 'app'],
    ['writes to the pipe to the node', `require('fs').writeSync(4, 'some text'); ${nap(5000)}`, 'app'],
    ['makes an array that V8 cannot hold', `'x'.repeat(1.4e8).split('');`, 'limit'],
    ['grows one array', 'for (const all = []; ; ) all.push(1.5);', 'limit'],
    ['hoards buffers', 'for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1));', 'limit'],
  ])('costs only itself when it %s', async (_, source, code) => {
    const { execute } = await startApp(APP, code === 'timeout' ? { txTimeoutMs: 300 } : {});
    const { mark, pids } = marking();
    const body = typeof source === 'string' ? source : source();
    const culprit = `${mark} ctx.set('saved', 1); ctx.savepoint(); ctx.set('n', 100); ${body}`;
    expect(await execute(COUNT, COUNT, culprit, COUNT, `return ctx.get('saved')`)).toMatchObject([
      { output: 1 },
      { output: 2 },
      { index: 2, outcome: 'reverted', code },
      { output: 3 },
      { output: code === 'timeout' ? null : 1 },
    ]);
    // It was tried again, in another process.
    expect(new Set(pids()).size).toBeGreaterThanOrEqual(2);
  });

  test.each(['for (;;);', 'process.exit(0);'])(
    'does not make those before it run again: %s',
    async (body) => {
      const { execute } = await startApp(APP, { txTimeoutMs: 200 });
      const { mark, pids } = marking();
      expect(await execute(mark, body)).toMatchObject([{ outcome: 'succeeded' }, { outcome: 'reverted' }]);
      expect(pids()).toHaveLength(1);
    },
  );

  test('reverts with `app` if it throws a Proxy whose traps throw', async () => {
    const { execute, deaths } = await startApp(APP);
    const hostile = `new Proxy({}, new Proxy({}, { get: () => () => { throw new Error('trap'); } }))`;
    const revoked = `(({ proxy, revoke }) => (revoke(), proxy))(Proxy.revocable({}, {}))`;
    const stray = `Promise.reject(${hostile}); setTimeout(() => { throw ${revoked}; }); ${nap(20)}`;
    const receipts = await execute(`throw ${hostile}`, `throw ${revoked}`, `return ${hostile}`, stray, COUNT);
    expect(receipts.map(({ code }) => code)).toEqual(['app', 'app', 'app', null, null]);
    expect(deaths).toEqual([]);
  });

  test('is charged for its own memory, and not for that of another app', async () => {
    const [hoarder, sleeper] = await Promise.all([startApp(APP), startApp(APP)]);
    const sleeping = sleeper.execute(
      `while (!require('fs').existsSync('${sleeper.directory}/done')) ${nap(20)}`,
    );
    expect(
      await hoarder.execute(`const all = Buffer.alloc(7e8, 1); ${nap(1000)} return all[0];`),
    ).toMatchObject([{ code: 'limit' }]);
    writeFileSync(join(sleeper.directory, 'done'), '');
    expect(await sleeping).toMatchObject([{ outcome: 'succeeded' }]);
    expect(sleeper.deaths).toEqual([]);
  });
});

describe('an innocent transaction succeeds', () => {
  test.each([
    ['spins', 'for (;;);'],
    ['exits', 'process.exit(1);'],
    ['aborts', 'process.abort();'],
    ['allocates', 'for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1));'],
  ])('when a timer that was left behind %s during it', async (_, harm) => {
    const { execute, deaths } = await startApp(APP, { txTimeoutMs: 1000 });
    const litter = `globalThis.harm = () => { ${harm} }; setInterval(() => globalThis.now && harm(), 5);`;
    await execute(litter);
    expect(await execute(COUNT, `globalThis.now = true; ${nap(50)} ${COUNT}`, COUNT)).toMatchObject([
      { output: 1 },
      { output: 2 },
      { output: 3 },
    ]);
    expect(deaths).toHaveLength(1);
  });

  test.each([
    ['spins', 'for (;;);'],
    ['keeps allocating', '(globalThis.all ??= []).push(Buffer.alloc(2e7, 1));'],
  ])('after an idle process has been replaced, in which a timer %s', async (_, harm) => {
    const { execute, deaths } = await startApp(APP);
    const [{ output: pid }] = await execute(`setInterval(() => { ${harm} }, 10); return process.pid;`);
    await eventually(() => expect(isRunning(pid)).toBe(false), 20_000);
    await sleep(250);
    expect(await execute(COUNT)).toMatchObject([{ output: 1 }]);
    expect(deaths).toEqual([]);
  });

  test('when a slow leak ends its process, though no call grew by much', async () => {
    const { execute, deaths } = await startApp(APP, { cacheBytes: 1e6 });
    const leak = `(globalThis.all ??= []).push(Buffer.alloc(1e8, 1)); ${nap(30)} ${COUNT}`;
    const receipts = await execute(...Array(11).fill(leak));
    expect(receipts.map(({ output }) => output)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
    expect(deaths).toEqual(['The app ran out of memory']);
  });

  test.each(['SIGKILL', 'SIGSTOP', 'SIGTERM'] as const)(
    'when another program sends its process %s',
    async (signal) => {
      const { execute, directory } = await startApp(APP);
      const { mark, pids } = marking();
      const running = execute(
        COUNT,
        `${mark} while (!require('fs').existsSync('${directory}/go')) ${nap(10)} ${COUNT}`,
      );
      await eventually(() => expect(pids()).toHaveLength(1));
      process.kill(pids()[0], signal);
      writeFileSync(join(directory, 'go'), '');
      expect(await running).toMatchObject([{ output: 1 }, { output: 2 }]);
      expect(pids()).toHaveLength(signal === 'SIGTERM' ? 1 : 2);
    },
  );

  test('when it computes for most of its limit on a busy machine', async () => {
    const { execute, deaths } = await startApp(APP, { txTimeoutMs: 500 });
    // Linux may share the cores between sessions first, and the app has a session of its own.
    const busy = Array.from({ length: 6 * availableParallelism() }, () =>
      spawn('timeout', ['20', 'sh', '-c', 'while :; do :; done'], { stdio: 'ignore', detached: true }),
    );
    onTestEnd(() => busy.forEach((child) => child.kill()));
    const compute = `const [cpu, began] = [process.cpuUsage(), Date.now()];
      for (let used; !(used?.user + used?.system > 300e3); ) used = process.cpuUsage(cpu);
      return Date.now() - began;`;
    const [{ code, output: realMs }] = await execute(compute);
    expect([code, deaths]).toEqual([null, []]);
    // Otherwise the machine was not busy, and this has shown nothing.
    expect(realMs).toBeGreaterThan(500);
  });

  test('however long it waits for storage, and however long those before it took', async () => {
    const storage = new MemoryStorage(() => sleep(1000, { topic: 'slow', data: null }));
    const { execute, deaths } = await startApp(APP, { txTimeoutMs: 400, storage });
    const receipts = await execute(
      ...Array(12).fill(nap(50)),
      `await ctx.consume({ chain: 'x', block: 1, logIndex: 0 });`,
    );
    expect([receipts.map(({ code }) => code), deaths]).toEqual([Array(13).fill(null), []]);
  });

  test('when none of its many reads is cached, though a loop of such reads still ends', async () => {
    const { execute } = await startApp(APP, { txTimeoutMs: 150, cacheBytes: 1 });
    const read = (count) => `for (let n = 0; n < ${count}; n++) await ctx.get('key' + n);`;
    expect(await execute(read(8000), read(Infinity))).toMatchObject([{ code: null }, { code: 'timeout' }]);
  });

  test('when it makes many savepoints, on trial or after a crash', async () => {
    const { execute } = await startApp(APP, { txTimeoutMs: 300 });
    const { mark, pids, file } = marking();
    const save = `for (let n = 0; n < 4000; n++) ctx.set('key' + n, n), ctx.savepoint();`;
    const diesOnce = `${mark} if (require('fs').readFileSync(${JSON.stringify(file)}, 'utf8').split(' ').length < 3) process.exit();`;
    expect(await execute(diesOnce + save, save)).toMatchObject([{ code: null }, { code: null }]);
    expect(pids()).toHaveLength(2);
  });

  test('when it is the first after a large `migrate`', async () => {
    const { execute, setup, deaths } = await startApp(APP, { txTimeoutMs: 200 });
    setup.writes = Buffer.from(formatWrites(Array.from({ length: 400_001 }, (_, n) => [`key${n}`, `${n}`])));
    const look = `return Promise.all([0, 999, 1000, 400000].map((n) => ctx.get('key' + n)));`;
    expect([await execute(look), deaths]).toMatchObject([[{ output: [0, 999, 1000, 400_000] }], []]);
  });

  test('after another has closed its output', async () => {
    const { execute, deaths } = await startApp(APP);
    const print = `console.log('out'); console.error('err'); setTimeout(() => { throw new Error('late'); }); ${nap(20)} ${COUNT}`;
    const close = `console.log('last'); process.stdout.end(); process.stderr.destroy(); [1, 2].forEach((fd) => require('fs').closeSync(fd));`;
    expect((await execute(close, print, print)).slice(1)).toMatchObject([{ output: 1 }, { output: 2 }]);
    expect(deaths).toEqual([]);
  });

  test('and sees nothing of what an earlier one does after its end', async () => {
    const { execute, logged } = await startApp(APP);
    const late = `setTimeout(() => ctx.set('leak', 1)); Promise.reject(new Error('stray'));`;
    expect((await execute(late, `${nap(20)} return ctx.get('leak');`))[1]).toMatchObject({
      code: null,
      output: null,
    });
    await eventually(() => expect(logged.join()).toMatch(/stray.*after its transaction ended/s));
  });
});

test('of 2,000 listings that a transaction starts at once, few are in flight, and the rest end with it', async () => {
  const storage = new MemoryStorage(async () => 'not_yet');
  const { execute } = await startApp(APP, { storage, cacheBytes: 0 });
  const reads = { begun: 0, open: 0, most: 0 };
  jest.spyOn(storage, 'scan').mockImplementation(async ({ start }) => {
    if (start !== '') reads.most = Math.max(reads.most, (reads.begun++, ++reads.open));
    await sleep(20);
    if (start !== '') reads.open--;
    return { entries: [], more: false };
  });
  const flood = `for (let n = 0; n < 2000; n++) ctx.list(n + '/'); await ctx.list('0/', { limit: 0 }); throw new Error('no');`;
  const receipts = await execute(...Array(5).fill(flood), `return ctx.list('last/')`);
  expect(receipts.map(({ code }) => code)).toEqual([...Array(5).fill('app'), null]);
  expect(reads.most).toBe(4);
  expect(reads.begun).toBeLessThanOrEqual(5 * 4 + 1);
});

test('a process stops when it has been idle, and another starts for the next transaction', async () => {
  const { execute, deaths } = await startApp(APP, { idleMs: 300 });
  const [{ output: pid }] = await execute(`ctx.set('n', 7); ${nap(500)} return process.pid;`);
  await eventually(() => expect(isRunning(pid)).toBe(false));
  expect([await execute(COUNT), deaths]).toMatchObject([[{ output: 8 }], []]);
});

test('closing the app in the middle of a second attempt gives no verdict', async () => {
  const { runner, execute } = await startApp(APP);
  const { mark, pids } = marking();
  const running = execute(`${mark} await new Promise(() => {});`).catch((error) => error.message);
  await eventually(() => expect(pids()).toHaveLength(1));
  process.kill(pids()[0], 'SIGKILL');
  await eventually(() => expect(pids()).toHaveLength(2));
  runner.close();
  expect(await running).toBe('The app is closed');
});
