import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build, type BuildOptions } from 'esbuild';
import manifest from '../package.json';
import { licencesOf } from './licences';
import { exampleTemplates } from './templates';

const shared = {
  bundle: true,
  format: 'esm',
  outdir: 'dist',
  target: 'es2023',
  logLevel: 'warning',
  metafile: true,
  external: Object.keys(manifest.dependencies),
} satisfies BuildOptions;

// Bundled CommonJS libraries still call `require` for Node's own modules.
const REQUIRE =
  "import { createRequire as pawlRequire } from 'node:module'; const require = pawlRequire(import.meta.url);";

mkdirSync('dist', { recursive: true });
for (const file of readdirSync('dist')) if (file.endsWith('.js')) rmSync(`dist/${file}`);

const results = await Promise.all([
  build({
    ...shared,
    platform: 'node',
    splitting: true,
    banner: { js: REQUIRE },
    // The AWS SDK warns that its later versions need a newer Node, which says nothing to a user of this bundled one.
    define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
    entryPoints: { cli: 'apps/cli/src/main.ts', index: 'src/index.ts', testing: 'src/testing.ts' },
  }),
  // On their own, so that an app's process, or a thread, starts without loading the rest of the node.
  build({
    ...shared,
    platform: 'node',
    entryPoints: {
      'app-process': 'packages/app-host/src/child/main.ts',
      'app-guard': 'packages/app-host/src/child/guard.ts',
      'tree-thread': 'packages/node/src/tree-thread/main.ts',
    },
  }),
  build({ ...shared, platform: 'browser', entryPoints: { client: 'src/client.ts' } }),
]);

writeFileSync('dist/templates.json', JSON.stringify(exampleTemplates()));
writeFileSync(
  'dist/third-party-licences.txt',
  licencesOf(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);
