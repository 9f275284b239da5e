import { randomUUID } from 'node:crypto';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openRocksStore } from './rocks-store';
import type { Store, StoreSnapshot } from './store';

/** A path under TMPDIR at which nothing is. */
export function scratchPath(): string {
  return join(tmpdir(), `pawl-scratch-${randomUUID()}`);
}

/** Lends an empty directory, and removes it afterwards. */
export async function withScratchDirectory<T>(parent: string, use: (path: string) => Promise<T>): Promise<T> {
  const path = await realpath(await mkdtemp(join(parent, 'pawl-scratch-')));
  try {
    return await use(path);
  } finally {
    await rm(path, { recursive: true, force: true });
  }
}

/** Lends an empty store, for what is too large for memory and need not last. */
export function withScratchStore<T>(
  use: (store: Store) => Promise<T>,
  parent: string = tmpdir(),
): Promise<T> {
  return withScratchDirectory(parent, async (path) => {
    const store = await openRocksStore(path, 'scratch');
    return use(store).finally(() => store.close());
  });
}

/** Lends what a store holds now. */
export function withSnapshot<T>(store: Store, use: (snapshot: StoreSnapshot) => Promise<T>): Promise<T> {
  const snapshot = store.snapshot();
  return use(snapshot).finally(() => snapshot.release());
}
