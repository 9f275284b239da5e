import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(__dirname, '..');
const CLUSTER = 'packages/cluster/src';

function bannedGlobals(file: string) {
  const config = execFileSync(join(ROOT, 'node_modules/.bin/eslint'), ['--print-config', file], {
    cwd: ROOT,
  });
  const [, ...banned] = JSON.parse(config.toString()).rules['no-restricted-globals'] ?? [];
  return banned.map(({ name }) => name);
}

// ESLint says nothing when a rule's pattern no longer matches a folder.
test('in the cluster, only the adapters may use the real clock and network', () => {
  const unguarded = readdirSync(join(ROOT, CLUSTER), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .filter((folder) => {
      const banned = bannedGlobals(`${CLUSTER}/${folder}/any.ts`);
      return !banned.includes('setTimeout') || !banned.includes('fetch');
    });
  expect(unguarded).toEqual(['adapters']);
});
