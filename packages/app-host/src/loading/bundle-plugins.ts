import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { distFile } from '../dist-file';

/** An app needs only `defineApp` of `pawl`, so it works where `pawl` is not installed. */
export const pawlModule: Plugin = {
  name: 'pawl-module',
  setup(build) {
    build.onResolve({ filter: /^pawl$/ }, ({ path }) => ({ path, namespace: 'pawl' }));
    build.onLoad({ filter: /^/, namespace: 'pawl' }, () => ({
      contents: 'export const defineApp = (app) => app;',
    }));
  },
};

const INSTALLED_JAVASCRIPT = /[\\/]node_modules[\\/].*\.[cm]?js$/;
/** Most apps check signatures, so this package works without being installed beside them. */
const BROUGHT_ALONG = 'sodium-native';
const RESOLVING = Symbol('resolving');

/** Leaves installed packages for Node to load where they lie, since they may need their addons and data files. */
export const installedPackages: Plugin = {
  name: 'installed-packages',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, importer, pluginData }) => {
      if (pluginData === RESOLVING || kind === 'entry-point') return undefined;
      const from = (directory: string): ReturnType<typeof build.resolve> =>
        build.resolve(path, { kind, resolveDir: directory, importer, pluginData: RESOLVING });
      let found = await from(resolveDir);
      if (!found.path && path === BROUGHT_ALONG) found = await from(fileURLToPath(distFile('.')));
      if (!INSTALLED_JAVASCRIPT.test(found.path)) return undefined;
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

const USES_LOCATION = /\bimport\.meta\b|\b__(dir|file)name\b/;

/** Keeps `import.meta.url`, `__dirname` and their like pointing at each source file. */
export const ownLocations: Plugin = {
  name: 'own-locations',
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]s$/, namespace: 'file' }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!USES_LOCATION.test(source)) return undefined;
      const [file, directory] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const transformed = build.esbuild.transform(source, {
        loader: path.endsWith('ts') ? 'ts' : 'js',
        sourcefile: path,
        sourcemap: 'inline',
        define: {
          'import.meta.url': JSON.stringify(pathToFileURL(path)),
          'import.meta.filename': file,
          'import.meta.dirname': directory,
          __filename: file,
          __dirname: directory,
        },
      });
      // The build itself reports a syntax error, with its place.
      return transformed.then(
        ({ code }) => ({ contents: code }),
        () => undefined,
      );
    });
  },
};
