import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { scratchDirectory } from './support/cleanup';

const ROOT = join(__dirname, '..');
const PAGES = [
  'README.md',
  'apps/ledger/README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const linksIn = (page) =>
  [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target));

test('every link between pages leads somewhere, and the README lists every page', () => {
  expect(PAGES.flatMap(linksIn).filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !linksIn('README.md').includes(page))).toEqual([]);
});

test("the README's program prints what it says", async () => {
  const project = scratchDirectory();
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/pawl'));
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  for (const [, name, code] of read('README.md').matchAll(/```ts title="(.+)"\n([^]*?)```/g))
    writeFileSync(join(project, name), code);
  const { stdout } = await promisify(execFile)(join(ROOT, 'node_modules/.bin/tsx'), ['main.ts'], {
    cwd: project,
  });
  expect(stdout).toBe('0 1\nhello\n');
});

test('the tests that the testing page names exist', () => {
  const named = [...read('docs/testing.md').matchAll(/`(\S+\.test\.ts)`/g)].map(([, path]) =>
    path.startsWith('test/') ? path : `packages/${path}`,
  );
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
