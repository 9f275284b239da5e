import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { scratchDirectory } from './support/cleanup';

const ROOT = join(__dirname, '..');
const PAGES = [
  'README.md',
  'apps/ledger/README.md',
  'apps/exchange/README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const PACKAGES = readdirSync(join(ROOT, 'packages'));
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const linksIn = (page) =>
  [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target));

test('every link between pages leads somewhere, and the README lists every page', () => {
  expect(
    [...PAGES, ...PACKAGES.map((name) => `packages/${name}/README.md`)]
      .flatMap(linksIn)
      .filter((target) => !existsSync(join(ROOT, target))),
  ).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !linksIn('README.md').includes(page))).toEqual([]);
});

test('every link to a section leads to a heading', () => {
  const anchorsIn = (page) =>
    [...read(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/\]\(.*?\)|[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)]
      .filter(
        ([, target, anchor]) => !anchorsIn(target ? join(dirname(page), target) : page).includes(anchor),
      )
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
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

describe('the tour', () => {
  const tour = read('docs/architecture.md');

  test('shows the code of the actor that is tested', () => {
    const shown = [...tour.matchAll(/```ts\n([^]*?)```/g)].map(([, code]) => code);
    expect(shown).toEqual(
      read('packages/actors/src/fixtures/meter.ts')
        .split(/\n\/\/ \w+\.ts.*\n/)
        .slice(1),
    );
  });

  test('names files that exist', () => {
    const named = [...tour.matchAll(/`([a-z0-9-]+)\/([\w./-]*)`/g)].flatMap(([, folder, rest]) =>
      PACKAGES.includes(folder) ? `packages/${folder}/src/${rest}` : `${folder}/${rest}`,
    );
    expect(named.length).toBeGreaterThan(30);
    expect(named.filter((path) => path !== 'src/' && !existsSync(join(ROOT, path)))).toEqual([]);
  });

  test('lists each package below those that it imports, and its README names them', () => {
    const listed = [...tour.matchAll(/^\| \[`([a-z0-9-]+)`\]/gm)].map(([, name]) => name);
    expect(listed.toSorted()).toEqual(PACKAGES);
    for (const [place, name] of listed.entries()) {
      const imported = read(`packages/${name}/package.json`).match(/(?<=@pawl\/)[a-z0-9-]+(?=":)/g) ?? [];
      const allowed = read(`packages/${name}/README.md`)
        .split('It may import')[1]
        .match(/(?<=`)[a-z0-9-]+(?=`)/g);
      expect([name, allowed ?? []]).toEqual([name, imported]);
      expect(listed.slice(0, place)).toEqual(expect.arrayContaining(imported));
    }
  });
});
