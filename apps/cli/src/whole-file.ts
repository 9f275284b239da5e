// Where a command puts a large result: in a new file that is whole or absent, or on stdout.
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { asUsage, UsageError } from './failure';

export type Sink = (chunk: Uint8Array | string) => Promise<unknown>;

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function toStdout(chunk: Uint8Array | string): Promise<void> {
  if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
}

export function mustBeNew(path: string): void {
  if (existsSync(path)) throw new UsageError(`${path} exists, and this command replaces nothing`);
}

/** The name appears only once `fill` has succeeded and all is on disk. Only the owner may read the file. */
export async function intoFile<T>(path: string, fill: (write: Sink) => Promise<T>): Promise<T> {
  const partial = `${path}.${process.pid}.partial`;
  function abandon(signal: NodeJS.Signals): void {
    rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  }

  const file = await asUsage(`cannot write ${path}`, () => open(partial, 'w', 0o600));
  for (const signal of STOP_SIGNALS) process.once(signal, abandon);
  try {
    const result = await fill((chunk) => file.writeFile(chunk));
    await file.sync();
    mustBeNew(path);
    await rename(partial, path);
    const directory = await open(dirname(path));
    await directory.sync().finally(() => directory.close());
    return result;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, abandon);
    await file.close();
    await rm(partial, { force: true });
  }
}
