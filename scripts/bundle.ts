import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { build, type BuildOptions } from 'esbuild';
import manifest from '../package.json';

const shared: BuildOptions = {
  bundle: true,
  format: 'esm',
  outdir: 'dist',
  target: 'es2023',
  logLevel: 'warning',
};

// Bundled CommonJS libraries still call `require` for Node's own modules.
const REQUIRE =
  "import { createRequire as pawlRequire } from 'node:module'; const require = pawlRequire(import.meta.url);";

const present = (entries: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

mkdirSync('dist', { recursive: true });
for (const file of readdirSync('dist')) if (file.endsWith('.js')) rmSync(`dist/${file}`);

await Promise.all([
  build({
    ...shared,
    platform: 'node',
    splitting: true,
    external: Object.keys(manifest.dependencies),
    banner: { js: REQUIRE },
    entryPoints: present({
      cli: 'apps/cli/src/main.ts',
      index: 'src/index.ts',
      testing: 'src/testing.ts',
    }),
  }),
  // On its own, so that a worker starts without loading the rest of the node.
  build({
    ...shared,
    platform: 'node',
    entryPoints: present({ 'app-worker': 'packages/node/src/app/worker.ts' }),
  }),
  build({ ...shared, platform: 'browser', entryPoints: present({ client: 'src/client.ts' }) }),
]);
