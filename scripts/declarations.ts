import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { format } from 'prettier';
import { rollup, type Plugin } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import ts from 'typescript';
import { plainTypes } from './plain-types';

const ENTRY_POINTS = ['index', 'client', 'testing'];

const outDir = mkdtempSync(resolve('node_modules/.pawl-types-'));

/** The workspaces are not published, so their declarations are folded into the package's own. */
const workspaces: Plugin = {
  name: 'workspaces',
  resolveId(id, importer = '') {
    if (id.startsWith('@pawl/')) return join(outDir, 'packages', id.slice('@pawl/'.length), 'src/index.d.ts');
    if (!/^[./]/.test(id)) return { id, external: true };
    // TypeScript emits nothing for a file whose inferred types are private, such as the list of actors.
    const path = resolve(dirname(importer), id);
    return existsSync(path) || existsSync(`${path}.d.ts`) ? null : { id: `private:${id}`, external: true };
  },
};

const formatted: Plugin = {
  name: 'formatted',
  async generateBundle(_, files) {
    for (const file of Object.values(files))
      if (file.type === 'chunk')
        file.code = await format(file.code, { parser: 'typescript', singleQuote: true, printWidth: 110 });
  },
};

function emitEachFile(): void {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile) as { config: object };
  const { options, fileNames } = ts.parseJsonConfigFileContent(
    { ...config, include: ['src', 'packages/*/src'] },
    ts.sys,
    resolve(),
  );
  const emitOnly = {
    noEmit: false,
    noCheck: true,
    incremental: false,
    declaration: true,
    emitDeclarationOnly: true,
  };
  const program = ts.createProgram(fileNames, { ...options, ...emitOnly, rootDir: resolve(), outDir });
  const rewrite = plainTypes(program);
  program.emit(undefined, (path, text, _bom, _onError, [source] = []) =>
    ts.sys.writeFile(path, source ? rewrite(source, text) : text),
  );
}

try {
  emitEachFile();
  const build = await rollup({
    input: Object.fromEntries(ENTRY_POINTS.map((name) => [name, join(outDir, `src/${name}.d.ts`)])),
    treeshake: { moduleSideEffects: false },
    plugins: [workspaces, dts({ respectExternal: true }), formatted],
  });
  mkdirSync('dist', { recursive: true });
  for (const file of readdirSync('dist')) if (file.endsWith('.d.ts')) rmSync(join('dist', file));
  await build.write({ dir: 'dist', entryFileNames: '[name].d.ts', chunkFileNames: 'types-[hash].d.ts' });
} finally {
  rmSync(outDir, { recursive: true });
}
