import type { Storage } from '@pawl/journal';

export interface GatedStorage extends Storage {
  /** From now on, commits reach RocksDB but are not reported durable. */
  hold(): void;
  release(): void;
  /** Makes the next commit, or the one being held, fail. */
  breakWith(error: Error): void;
  /** Commits that have reached RocksDB. */
  readonly commits: number;
}

/** Real storage with a gate between a write and the news that it is durable. */
export function gate(storage: Storage): GatedStorage {
  let held: Promise<void> | null = null;
  let open = (): void => undefined;
  let failure: Error | null = null;
  let commits = 0;
  const release = (): void => {
    held = null;
    open();
  };
  return {
    files: storage.files,
    highWater: storage.highWater,
    store: {
      ...storage.store,
      async commit(writes) {
        await storage.store.commit(writes);
        commits++;
        await held;
        if (failure) throw failure;
      },
    },
    close: () => storage.close(),
    hold: () => void (held = new Promise((resolve) => (open = resolve))),
    release,
    breakWith(error) {
      failure = error;
      release();
    },
    get commits() {
      return commits;
    },
  };
}
