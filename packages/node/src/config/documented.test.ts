import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECTION } from './fields';
import { SettingsSchema } from './schema';

/** The path of each setting. A mapping whose keys the user names is a setting too, and its keys are `NAME`. */
function settingsIn(ast, path) {
  const inner = ast.annotations[SECTION]?.ast ?? ast.to ?? ast.from;
  if (inner) return settingsIn(inner, path);
  const [named] = ast.indexSignatures ?? [];
  if (named) return [path.join('.'), ...settingsIn(named.type, [...path, 'NAME'])];
  return (
    ast.propertySignatures?.flatMap(({ name, type }) => settingsIn(type, [...path, name])) ?? [path.join('.')]
  );
}

/** The keys in the first column of each table, behind the prefix that its heading gives. */
function settingsOn(page) {
  let prefix = '';
  return [...page.matchAll(/^\| ([^|]+)\|/gm)].flatMap(([, cell]) => {
    const keys = [...cell.matchAll(/`(.+?)`/g)].map(([, key]) => key);
    if (!cell.startsWith('Key')) return keys.map((key) => prefix + key);
    prefix = keys.map((key) => `${key}.`).join('');
    return [];
  });
}

test('docs/config.md lists every setting once, and nothing else', () => {
  const page = readFileSync(join(__dirname, '../../../../docs/config.md'), 'utf8');
  expect(settingsOn(page).sort()).toEqual(settingsIn(SettingsSchema.ast, []).sort());
});
