import type { Files, Storage, Store, StoreSnapshot } from '@pawl/journal';
import type { DiskWatch } from './disk-watch';

/** The same storage, with each call to it known to the watch. */
export function watchedStorage(storage: Storage, disk: DiskWatch): Storage {
  const { store, files, highWater } = storage;
  return {
    ...storage,
    store: watchedStore(store, disk),
    files: watchedFiles(files, disk),
    highWater: highWater && { ...highWater, sync: () => disk.during(() => highWater.sync()) },
    close: () => disk.during(() => storage.close()),
  };
}

function watchedStore(store: Store, disk: DiskWatch): Store {
  return {
    commit: (...commit) => disk.during(() => store.commit(...commit)),
    snapshot: () => watchedSnapshot(store.snapshot(), disk),
    // On a sound disk too it may take minutes, and no commit waits for it.
    compact: (range) => store.compact(range),
    close: () => store.close(),
  };
}

function watchedSnapshot(snapshot: StoreSnapshot, disk: DiskWatch): StoreSnapshot {
  return {
    getMany: (keys) => disk.during(() => snapshot.getMany(keys)),
    scan: (range, options) => ({
      [Symbol.asyncIterator]() {
        const entries = snapshot.scan(range, options)[Symbol.asyncIterator]();
        return { next: () => disk.during(() => entries.next()), return: entries.return?.bind(entries) };
      },
    }),
    release: () => snapshot.release(),
  };
}

function watchedFiles(files: Files, disk: DiskWatch): Files {
  return {
    async create(name) {
      const file = await disk.during(() => files.create(name));
      return {
        write: (bytes) => disk.during(() => file.write(bytes)),
        sync: () => disk.during(() => file.sync()),
        close: () => disk.during(() => file.close()),
      };
    },
    rename: (from, to) => disk.during(() => files.rename(from, to)),
    remove: (name) => disk.during(() => files.remove(name)),
    list: () => disk.during(() => files.list()),
    syncDirectory: () => disk.during(() => files.syncDirectory()),
    size: (name) => disk.during(() => files.size(name)),
    read: (name, at, length) => disk.during(() => files.read(name, at, length)),
  };
}
