import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { distFile } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** The page may load its own files and call its own node. It has no way to turn a string into markup or code. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

export const PAGE_HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
};

/** By name. They are held in memory, so no request ever names a path on disk. */
export type PageFiles = ReadonlyMap<string, { readonly type: string; readonly bytes: Buffer }>;

export async function readPageFiles(): Promise<PageFiles> {
  const directory = distFile('inspector/');
  const names = await readdir(directory).catch((cause: unknown) => {
    throw new ConfigError(
      `The inspector is not built: ${fileURLToPath(directory)} is missing. Run npm run build.`,
      { cause },
    );
  });
  const files = new Map<string, { type: string; bytes: Buffer }>();
  for (const name of names) {
    const type = TYPES[extname(name)];
    if (type) files.set(name, { type, bytes: await readFile(new URL(name, directory)) });
  }
  return files;
}
