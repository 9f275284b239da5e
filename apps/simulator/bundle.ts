import { build } from 'esbuild';

// As one file, no `import()` waits for a real disk. So all that is asynchronous is the scheduler's to order.
await build({
  entryPoints: { simulator: 'apps/simulator/src/main.ts' },
  outdir: 'apps/simulator/dist',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'es2023',
  logLevel: 'warning',
  external: ['esbuild', 'etcd3', 'fs-native-extensions', 'lz4-napi', 'rocksdb-native'],
  banner: {
    js: "import { createRequire as pawlRequire } from 'node:module'; const require = pawlRequire(import.meta.url);",
  },
});
