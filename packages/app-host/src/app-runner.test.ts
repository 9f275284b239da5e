import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseResults, receiptOf } from '@pawl/actors';
import { toFrames } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { startAppRunner, type AppRunnerOptions } from './app-runner';
import { MemoryStorage } from './memory-storage';

/** Each body is the source of an async function. */
const EVAL_APP = `
  const run = (tx, ctx) => new (async () => {}).constructor('ctx', tx.text())(ctx);
  export default { name: 'eval', version: '1', execute: run, check: run };`;

const bodiesOf = (texts: string[]) => texts.map((text) => Buffer.from(text));

function writeFiles(files: Record<string, string>) {
  const directory = scratchDirectory();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  return join(directory, Object.keys(files)[0]);
}

async function start(files: Record<string, string>, options: Partial<AppRunnerOptions> = {}) {
  const storage = new MemoryStorage(async () => 'not_yet');
  const file = writeFiles(files);
  const logged: string[] = [];
  const log = (level: string, text: string) => logged.push(`${level} ${text}`);
  const runner = await startAppRunner({
    file,
    chain: 'c',
    origin: 'o',
    params: {},
    txTimeoutMs: 20_000,
    storage,
    log,
    ...options,
  });
  onTestEnd(() => runner.close());

  let next = 0;
  async function execute(...bodies: string[]) {
    const receipts = [];
    while (receipts.length < bodies.length) {
      const { results } = await runner.execute({
        block: { number: 1, timestamp: 1 },
        start: next,
        frames: toFrames(bodiesOf(bodies.slice(receipts.length))).bytes,
        firstLogIndex: 0,
        gasLeft: 100,
        maxGas: 100,
        maxResultBytes: 1e6,
        setupWrites: null,
      });
      for (const result of parseResults(results)) {
        storage.apply(result.writes);
        next++;
        receipts.push(receiptOf(result));
      }
    }
    return receipts;
  }
  return { runner, execute, logged, directory: dirname(file) };
}

describe('loading', () => {
  test('a TypeScript app imports pawl, its own files and its packages, and nothing is written beside it', async () => {
    const { execute, directory } = await start({
      'app.ts': `\ufeffimport { defineApp, type Json } from 'pawl';\r
        import cjs from 'cjs'; import { esm } from 'esm'; import { own } from './lib/own.js';\r
        const ready: Json = await Promise.resolve('awaited');\r
        export default defineApp({ name: 'a', version: '1', execute: () => [cjs, esm, own, ready] });`,
      'lib/own.ts': `import { readFileSync } from 'fs';
        export const own: string = readFileSync(new URL('data.txt', import.meta.url), 'utf8');`,
      'lib/data.txt': 'own data',
      'node_modules/cjs/index.js': `module.exports = require('fs').readFileSync(require.resolve('./data.txt'), 'utf8');`,
      'node_modules/cjs/data.txt': 'package data',
      'node_modules/esm/package.json': '{"type":"module","exports":{"import":"./main.js"}}',
      'node_modules/esm/main.js': `export const esm = 'module';`,
    });
    expect((await execute('x'))[0].output).toEqual(['package data', 'module', 'own data', 'awaited']);
    expect(readdirSync(directory).sort()).toEqual(['app.ts', 'lib', 'node_modules']);
  });

  test('a CommonJS app loads, even one that makes its own require', async () => {
    const common = await start({
      'app.js': `module.exports = { name: 'a', version: '1', execute: () => require('path').join(__dirname, require('dep')) };`,
      'node_modules/dep/index.js': `module.exports = 'dep';`,
    });
    expect((await common.execute('x'))[0].output).toBe(join(common.directory, 'dep'));
    const own = await start({
      'app.mjs': `import { createRequire } from 'node:module'; import process from 'node:process';
        const require = createRequire(import.meta.url);
        export default { name: 'a', version: '1', execute: () => require('os').EOL + typeof process.pid };`,
    });
    expect((await own.execute('x'))[0].output).toBe('\nnumber');
  });

  test.each([
    ['a syntax error', { 'app.ts': '\nconst = 1;' }, /app\.ts:2:7: Expected identifier/],
    ['a missing import', { 'app.ts': `\n\nimport 'nope';` }, /app\.ts:3:8: Could not resolve "nope"/],
    [
      'a throw on import',
      { 'app.ts': `import './my é%20/b';`, 'my é%20/b.ts': `type A = 1;\n\nthrow new Error('boom');` },
      /my é%20\/b\.ts:3:7: boom/,
    ],
    [
      'a throw where import.meta is used',
      { 'app.ts': `type A = 1;\n\n\nthrow new Error(import.meta.url);` },
      /app\.ts:4:7: file:/,
    ],
    [
      'no default export',
      { 'app.ts': 'export const app = {};' },
      /app\.ts:1: The default export must be an app/,
    ],
    [
      'a numeric version',
      { 'app.ts': `\n\nexport default { name: 'a', version: 1, execute() {} };` },
      /app\.ts:3: .*"version" must be a string/,
    ],
    [
      'no execute',
      { 'app.js': `\nexport default { name: 'a', version: '1' };` },
      /app\.js:2: .*"execute" must be a function/,
    ],
    ['an exit on import', { 'app.js': 'process.exit(3);' }, /app\.js:1: The app exited with code 3/],
  ])('%s is named with its file and line', async (_, files, message) => {
    await expect(start(files)).rejects.toThrow(message);
  });

  test('a missing file is named', async () => {
    await expect(start({ 'a.ts': '' }, { file: '/no/such/app.ts' })).rejects.toThrow(
      '/no/such/app.ts cannot be read',
    );
  });

  test('a failing genesis is named with its line', async () => {
    const { runner } = await start({
      'app.ts': `export default { name: 'a', version: '1', execute() {},\ngenesis(ctx) {\nctx.set('k', 1n); } };`,
    });
    await expect(runner.setUp({ hook: 'genesis' }, { number: 0, timestamp: 0 })).rejects.toThrow(
      /genesis failed.*app\.ts:3:5: .*bigint/,
    );
  });
});

describe('a transaction that breaks its thread', () => {
  const count = `const n = (await ctx.get('n')) + 1; ctx.set('n', n); globalThis.calls = (globalThis.calls ?? 0) + 1; return [n, calls];`;

  test.each([
    ['spins', 'for (;;);', 'timeout'],
    ['spins through promises', `for (;;) await ctx.get('n');`, 'timeout'],
    ['spins through storage', `for (;;) await ctx.list('');`, 'timeout'],
    ['hangs', 'await new Promise(() => {});', 'timeout'],
    ['exits', 'process.exit(0);', 'app'],
    ['grows one array', 'for (const all = []; ; ) all.push(1.5);', 'limit'],
    ['hoards buffers', 'for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1));', 'limit'],
  ])('costs only itself when it %s', async (_, body, code) => {
    const { execute } = await start({ 'app.js': EVAL_APP }, code === 'timeout' ? { txTimeoutMs: 400 } : {});
    const culprit = `ctx.set('saved', 1); ctx.savepoint(); ctx.set('n', 100); ${body}`;
    expect(await execute(count, count, culprit, count, `return ctx.get('saved')`)).toMatchObject([
      { output: [1, 1] },
      { output: [2, 2] },
      { index: 2, outcome: 'reverted', code },
      { output: [3, 1] },
      { output: code === 'timeout' ? null : 1 },
    ]);
  });

  test('does not take the next one with it by what it left behind', async () => {
    const { execute, logged } = await start({ 'app.js': EVAL_APP }, { txTimeoutMs: 400 });
    const late = `setTimeout(() => ctx.set('leak', 1)); Promise.reject(new Error('stray'));`;
    const next = `await new Promise((done) => setTimeout(done, 20)); return ctx.get('leak');`;
    expect((await execute(late, next))[1]).toMatchObject({ outcome: 'succeeded', output: null });

    await execute(`setTimeout(() => { console.log('spinning'); for (;;); }, 50)`);
    await eventually(() => expect(logged).toContain('info spinning'));
    expect(await execute('return 1')).toMatchObject([{ output: 1 }]);
    expect(logged.join()).toMatch(/stray.*after its transaction ended/s);
  });
});

test('a cache that was filled ahead of the first run spares it every read', async () => {
  const storage = new MemoryStorage(async () => 'not_yet');
  storage.apply([['k', '1']]);
  const [get, list] = [jest.spyOn(storage, 'get'), jest.spyOn(storage, 'list')];
  const { runner, execute } = await start({ 'app.js': EVAL_APP }, { storage });
  runner.warm(0);
  await eventually(() => expect(list).toHaveBeenCalled());
  expect(await execute(`return [await ctx.get('k'), await ctx.get('absent')]`)).toMatchObject([
    { output: [1, null] },
  ]);
  expect(get).not.toHaveBeenCalled();
});

test('neither waiting for storage nor earlier transactions count toward the timeout', async () => {
  const storage = new MemoryStorage(() => sleep(1200, { topic: 'slow', data: null }));
  const { execute } = await start({ 'app.js': EVAL_APP }, { txTimeoutMs: 400, storage });
  const naps = Array(12).fill('await new Promise((done) => setTimeout(done, 50));');
  const receipts = await execute(...naps, `await ctx.consume({ chain: 'x', block: 1, logIndex: 0 });`);
  expect(receipts.map(({ code }) => code)).toEqual(Array(13).fill(null));
});

test('check judges each body, survives one that spins, and answers while execute spins', async () => {
  const impatient = await start({ 'app.js': EVAL_APP }, { txTimeoutMs: 400 });
  expect(await impatient.runner.check(bodiesOf(['1', `throw new Error('no')`, 'for (;;);', '2']))).toEqual([
    null,
    'no',
    'The app did not finish within 400 ms',
    null,
  ]);

  const { runner, execute, logged } = await start({ 'app.js': EVAL_APP });
  const spinning = execute(`console.log('spinning'); for (;;);`).catch((error) => error.message);
  await eventually(() => expect(logged).toEqual(['info spinning']));
  expect(await runner.check(bodiesOf(['1']))).toEqual([null]);
  runner.close();
  expect(await spinning).toBe('The app is closed');
});
