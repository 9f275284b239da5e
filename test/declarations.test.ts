import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const DIST = join(__dirname, '../dist');
const declarations = readdirSync(DIST)
  .filter((name) => name.endsWith('.d.ts'))
  .map((name) => readFileSync(join(DIST, name), 'utf8'))
  .join('');

test("the published types import nothing but XState's", () => {
  const imported = [...declarations.matchAll(/(?:from |import\()['"]([^.][^'"]*)/g)].map(([, name]) => name);
  expect([...new Set(imported)]).toEqual(['xstate']);
});

test('a type that comes from a schema is a plain interface, with its comments and the names of its parts', () => {
  expect(declarations).toContain(
    [
      'interface TxPage {',
      '  readonly txs: readonly Tx[];',
      '  /** Where the next page starts. */',
      '  readonly next: number;',
      '}',
    ].join('\n'),
  );
});
