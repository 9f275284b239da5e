import { hash } from 'node:crypto';
import { readFile, realpath } from 'node:fs/promises';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, Message } from 'esbuild';
import { ownLocations, pawlModule, installedPackages } from './bundle-plugins';
import { reasonOf } from '../engine/reason';
import { BUNDLE_NAME } from '../messages';

/** The app is at fault, and the message says where. */
export class AppError extends Error {
  override readonly name = 'AppError';
}

export interface AppBundle {
  readonly code: string;
  readonly hash?: string;
  /** `file:line:column: reason`, for the app's innermost frame, or else for its default export. */
  explain(failure: { readonly reason: string; readonly stack?: string }): string;
  /** Puts the app's own files and lines into a stack trace. */
  mapStack(text: string): string;
}

const FRAME = new RegExp(`${BUNDLE_NAME}:(\\d+):(\\d+)`, 'g');
const DEFAULT_EXPORT = /^\s*(export\s+default\b|export\s*\{.*\bdefault\b|module\.exports\s*=)/;

/** Compiles an app and its own files into one module, in memory. */
export async function bundleApp(given: string): Promise<AppBundle> {
  const { file, source } = await readEntry(given);
  const directory = dirname(file);
  const { code, map } = await compile(file);
  const sourceMap = new SourceMap(JSON.parse(map) as SourceMapPayload);
  const exportLine = Math.max(1, source.split('\n').findIndex((line) => DEFAULT_EXPORT.test(line)) + 1);

  function locate(line?: string, column?: string): string | undefined {
    const entry = sourceMap.findEntry(Number(line) - 1, Number(column) - 1);
    if (!('originalSource' in entry) || !entry.originalSource) return undefined;
    const path = resolve(directory, decodeURI(entry.originalSource));
    return `${path}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  }

  return {
    code,
    hash: hash('sha256', code),
    explain({ reason, stack = '' }) {
      const places = [...stack.matchAll(FRAME)].map(([, line, column]) => locate(line, column));
      return `${places.find(Boolean) ?? `${file}:${exportLine}`}: ${reason}`;
    },
    mapStack: (text) =>
      text.replace(FRAME, (frame, line: string, column: string) => locate(line, column) ?? frame),
  };
}

async function readEntry(given: string): Promise<{ file: string; source: string }> {
  try {
    return { file: await realpath(given), source: await readFile(given, 'utf8') };
  } catch (error) {
    throw new AppError(`The app failed to load: ${resolve(given)} cannot be read (${reasonOf(error)})`);
  }
}

async function compile(file: string, isLastTry = false): Promise<{ code: string; map: string }> {
  const { build, stop } = await import('esbuild');
  const directory = dirname(file);
  const requireFrom = JSON.stringify(pathToFileURL(file));
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      absWorkingDir: directory,
      outfile: join(directory, BUNDLE_NAME),
      write: false,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: `node${process.versions.node}`,
      // Without this, esbuild prefers a package's "module" build, which Node may be unable to load.
      conditions: [],
      sourcemap: 'external',
      sourcesContent: false,
      logLevel: 'silent',
      banner: {
        js: `const require = process.getBuiltinModule('node:module').createRequire(${requireFrom});`,
      },
      plugins: [pawlModule, installedPackages, ownLocations],
    });
    const text = (extension: string): string =>
      outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? '';
    return { code: text('.js'), map: text('.js.map') };
  } catch (error) {
    const problems = (error as Partial<BuildFailure>).errors?.map((message) => describe(message, file));
    if (problems) throw new AppError(`The app failed to load: ${problems.join('\n')}`);
    if (isLastTry) throw error;
    // esbuild's process may have been killed since the last reload, and only `stop` lets it start another.
    await stop();
    return compile(file, true);
  }
}

function describe({ location, text }: Message, entry: string): string {
  if (!location) return `${entry}: ${text}`;
  return `${resolve(dirname(entry), location.file)}:${location.line}:${location.column + 1}: ${text}`;
}
