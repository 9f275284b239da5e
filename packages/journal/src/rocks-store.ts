// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient modules cannot be imported
/// <reference path="./natives.d.ts" />
import RocksDB from 'rocksdb-native';
import { DamageError, rootMessage } from './errors';
import { forEachPut, type Entry, type Store, type StoreSnapshot, type Write } from './store';
import { WalSyncer } from './wal-syncer';

const DEFAULT_READ_AHEAD = 16;

/** The one file that knows the RocksDB binding. `path` must be a real path, or it could be opened twice. */
export async function openRocksStore(path: string, mode: 'create' | 'write' | 'read'): Promise<Store> {
  const db = new RocksDB(path, {
    readOnly: mode === 'read',
    createIfMissing: mode === 'create',
    // Accepts a torn last write. The default would also drop, in silence, all that follows damage.
    walRecoveryMode: RocksDB.constants.walRecoveryMode.TOLERATE_CORRUPTED_TAIL_RECORDS,
    writeBufferSize: 16 * 1024 * 1024,
    tableCacheIndexAndFilterBlocks: false,
  });
  await db.ready().catch((error: unknown) => {
    throw explain(error, path);
  });
  const wal = new WalSyncer(path, async () => (await db.currentWalFile()).number);

  return {
    async commit(writes) {
      await write(db, writes);
      await wal.sync();
    },
    snapshot: () => snapshotOf(db.snapshot(), path),
    async close() {
      await wal.close();
      await db.close({ force: true });
    },
  };
}

function write(db: RocksDB, writes: readonly Write[]): Promise<void> {
  const capacity = writes.reduce((sum, each) => sum + (each.kind === 'putMany' ? each.count : 1), 1);
  const batch = db.write({ capacity, autoDestroy: true });
  for (const each of writes) {
    if (each.kind === 'put') batch.tryPut(each.key, each.value);
    else if (each.kind === 'putMany') forEachPut(each, (key, value) => batch.tryPut(key, value));
    else if (each.kind === 'delete') batch.tryDelete(each.key);
    else batch.tryDeleteRange(each.start, each.end);
  }
  return batch.flush();
}

function snapshotOf(session: RocksDB, path: string): StoreSnapshot {
  return {
    async getMany(keys) {
      if (keys.length === 0) return [];
      const batch = session.read({ capacity: keys.length, autoDestroy: true });
      const values = Promise.all(keys.map((key) => batch.get(key)));
      batch.tryFlush();
      try {
        return await values;
      } catch (error) {
        throw explain(error, path);
      }
    },
    async *scan(range, options = {}): AsyncIterable<Entry> {
      const { reverse = false, limit = Infinity, readAhead = DEFAULT_READ_AHEAD } = options;
      if (limit === 0 || Buffer.compare(range.start, range.end) >= 0) return;
      try {
        yield* session.iterator({ gte: range.start, lt: range.end, reverse, limit, capacity: readAhead });
      } catch (error) {
        throw explain(error, path);
      }
    },
    release: () => void session.close(),
  };
}

/** The binding reports damage only in the text of its errors. */
function explain(error: unknown, path: string): Error {
  const message = rootMessage(error);
  return /corrupt|checksum|no such file|does not exist/i.test(message)
    ? new DamageError(`RocksDB found damage in ${path}: ${message}`, undefined, { cause: error })
    : new Error(`RocksDB could not read ${path}: ${message}`, { cause: error });
}
