import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanups: (() => unknown)[] = [];

/** Runs when the current test ends, whether it passed or not; the last one registered runs first. */
export function onTestEnd(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

export async function runCleanups(): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** An empty directory that lasts for the current test. */
export function scratchDirectory(): string {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-test-')));
  onTestEnd(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
