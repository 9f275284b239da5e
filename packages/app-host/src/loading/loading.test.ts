import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startApp as start } from '../fixtures/running-app';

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
