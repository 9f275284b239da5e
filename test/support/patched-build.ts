import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import manifest from '../../package.json';
import { scratchDirectory } from './cleanup';

const ROOT = join(__dirname, '../..');

/** A file of the repository, text that it holds exactly once, and what takes its place. */
export type Patch = readonly [file: string, from: string, to: string];

/** Bundles a program with some of its source changed, and gives its path. It lasts for the current test. */
export async function buildPatched(entry: string, patches: readonly Patch[]): Promise<string> {
  const sources = new Map<string, string>();
  for (const [file, from, to] of patches) {
    const path = join(ROOT, file);
    const pieces = (sources.get(path) ?? readFileSync(path, 'utf8')).split(from);
    if (pieces.length !== 2) throw new Error(`${file} must hold this exactly once: ${from}`);
    sources.set(path, pieces.join(to));
  }
  const directory = scratchDirectory();
  for (const name of ['node_modules', 'dist/app-process.js', 'dist/app-guard.js', 'dist/inspector'])
    symlinkSync(join(ROOT, name), join(directory, name.replace('dist/', '')));
  const outfile = join(directory, 'patched.mjs');
  await build({
    entryPoints: [join(ROOT, entry)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: Object.keys(manifest.dependencies),
    banner: {
      js: "import { createRequire as pawlRequire } from 'node:module'; const require = pawlRequire(import.meta.url);",
    },
    plugins: [
      {
        name: 'patches',
        setup: ({ onLoad }) =>
          onLoad({ filter: /\.ts$/ }, ({ path }) =>
            sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : null,
          ),
      },
    ],
  });
  return outfile;
}
