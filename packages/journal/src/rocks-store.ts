// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient modules cannot be imported
/// <reference path="./natives.d.ts" />
import { readdir } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import RocksDB from 'rocksdb-native';
import { CommitChain } from './commit-chain';
import { deferringCompaction } from './deferred-compaction';
import { DamageError, rootMessage } from './errors';
import type { Entry, KeyRange, ScanOptions, Store, StoreSnapshot, Write } from './store';
import { WalSyncer } from './wal-syncer';

const DEFAULT_READ_AHEAD = 16;
/** An open iterator keeps write buffers in memory after they are flushed, so a long scan opens a new one now and then. */
const READS_PER_ITERATOR = 16;
const ZERO = Buffer.of(0);
const MANY_WRITES = 1000;
/** How RocksDB words what it finds wrong with a table or a blob file, and no fault of the disk. */
const MET_DAMAGE = /checksum|(CRC|family ID|type) mismatch|blob (log|offset|file\b)|\.blob: No such file/i;

const { walRecoveryMode } = RocksDB.constants;

const MODES = {
  // RocksDB's default would drop, in silence, all that follows damage.
  create: { createIfMissing: true, walRecoveryMode: walRecoveryMode.TOLERATE_CORRUPTED_TAIL_RECORDS },
  write: { walRecoveryMode: walRecoveryMode.TOLERATE_CORRUPTED_TAIL_RECORDS },
  read: { readOnly: true, walRecoveryMode: walRecoveryMode.TOLERATE_CORRUPTED_TAIL_RECORDS },
  /** One table file of another store. */
  lone: { readOnly: true },
  /** Never synced. */
  scratch: { createIfMissing: true, writeBufferSize: 16 * 1024 * 1024 },
};

/** Larger values are written to blob files. The ids of one event, which stay for good, are no larger. */
export const MAX_INLINE_BYTES = 64 * 1024;

/** Large events are deleted soon after they are written, so they go to blob files, which a compaction need not copy. */
const BLOB_FILES = {
  enableBlobFiles: true,
  minBlobSize: MAX_INLINE_BYTES + 1,
  blobFileSize: 64 * 1024 * 1024,
  // One live value keeps its whole file. So when this share of the oldest files is dead, the rest is moved out.
  blobGarbageCollectionForceThreshold: 0.25,
};

/** A larger buffer means fewer compactions, and more memory and more log to replay at a start. There are two. */
const WRITE_BUFFER_BYTES = 96 * 1024 * 1024;

/** The one file that knows the RocksDB binding. `path` must be a real path, or it could be opened twice. */
export async function openRocksStore(path: string, mode: keyof typeof MODES): Promise<Store> {
  const db = new RocksDB(path, {
    createIfMissing: false,
    writeBufferSize: WRITE_BUFFER_BYTES,
    // Each background thread keeps the memory that it has freed.
    maxBackgroundJobs: 2,
    tableCacheIndexAndFilterBlocks: false,
    // Blocks are not compressed, so the system's cache serves as well. RocksDB's would fragment each thread's heap.
    blockCache: false,
    ...BLOB_FILES,
    ...MODES[mode],
  });
  await db.ready().catch(async (error: unknown) => {
    throw await explainOpening(error, path);
  });
  const durable = mode !== 'lone' && mode !== 'scratch';
  const wal = durable ? new WalSyncer(path, async () => (await db.currentWalFile()).number) : null;
  const chain = durable ? await readChain(db, path) : null;

  const store: Store = {
    async commit(writes, { isCallerBusy } = {}) {
      // Handing over this many takes a while, so other threads are first given what the same step has for them.
      if (writes.length >= MANY_WRITES) await nextTurn();
      await write(db, chain ? [...writes, ...chain.extend()] : writes).catch((error: unknown) => {
        // Once a compaction has met damage, RocksDB answers every write with that.
        throw MET_DAMAGE.test(rootMessage(error)) ? damageIn(path, error) : error;
      });
      await wal?.sync({ mayBlock: !isCallerBusy?.() });
    },
    snapshot: () => snapshotOf(db.snapshot(), path),
    compact: ({ start, end }) =>
      db._state.compactRange(db, start, end, {}).catch((error: unknown) => {
        throw explain(error, path);
      }),
    async close() {
      await wal?.close();
      await db.close({ force: true });
    },
  };
  return deferringCompaction(store);
}

async function readChain(db: RocksDB, path: string): Promise<CommitChain> {
  try {
    const chain = await CommitChain.read(snapshotOf(db, path));
    if (chain) return chain;
    throw new DamageError(`${path} lacks earlier commits: ${await suspects(path)}`);
  } catch (error) {
    await db.close({ force: true });
    throw error;
  }
}

function write(db: RocksDB, writes: readonly Write[]): Promise<void> {
  const batch = db.write({ capacity: writes.length + 1, autoDestroy: true });
  for (const each of writes) {
    if (each.kind === 'put') batch.tryPut(each.key, each.value);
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
      const reads = keys.map((key) => batch.get(key));
      batch.tryFlush();
      try {
        return await Promise.all(reads);
      } catch (first) {
        // Each key fails by itself, and one that could not be read must not hide one that is damaged.
        const errors = (await Promise.allSettled(reads)).flatMap((read) =>
          read.status === 'rejected' ? [explain(read.reason, path)] : [],
        );
        throw errors.find((error) => error instanceof DamageError) ?? explain(first, path);
      }
    },
    scan: (range, options) => scan(session, path, range, options),
    release: () => void session.close(),
  };
}

async function* scan(
  session: RocksDB,
  path: string,
  { start, end }: KeyRange,
  { reverse = false, limit = Infinity, readAhead = DEFAULT_READ_AHEAD }: ScanOptions = {},
): AsyncGenerator<Entry, void> {
  try {
    while (limit > 0 && Buffer.compare(start, end) < 0) {
      const page = Math.min(limit, readAhead * READS_PER_ITERATOR);
      let count = 0;
      for await (const entry of session.iterator({
        gte: start,
        lt: end,
        reverse,
        limit: page,
        capacity: readAhead,
      })) {
        if (++count === page)
          [start, end] = reverse ? [start, entry.key] : [Buffer.concat([entry.key, ZERO]), end];
        yield entry;
      }
      if (count < page) return;
      limit -= page;
    }
  } catch (error) {
    throw explain(error, path);
  }
}

function damageIn(path: string, cause: unknown): DamageError {
  return new DamageError(`RocksDB found damage in ${path}: ${rootMessage(cause)}`, undefined, { cause });
}

/** The binding gives nearly every error the code EIO. Only a refused system call reads "While ...". */
function explain(error: unknown, path: string): Error {
  const message = rootMessage(error);
  const isRocksDb = ['EIO', 'ENOENT', 'EINVAL'].includes((error as NodeJS.ErrnoException).code ?? '');
  return isRocksDb && (/no such file|checksum|decoding/i.test(message) || !/\bwhile\b/i.test(message))
    ? damageIn(path, error)
    : new Error(`RocksDB could not read ${path}: ${message}`, { cause: error });
}

/** RocksDB names a bad table, but seldom a bad log. */
async function explainOpening(error: unknown, path: string): Promise<Error> {
  const explained = explain(error, path);
  if (!(explained instanceof DamageError) || /\.sst|no such file/i.test(explained.problem)) return explained;
  return new DamageError(`${explained.problem}: ${await suspects(path)}`, undefined, { cause: error });
}

/** Says which files to look at when a store is not whole and RocksDB names none. */
export async function suspects(path: string): Promise<string> {
  const names = await readdir(path).catch(() => []);
  const present = names.filter((name) => /^(\d+\.log|MANIFEST-\d+)$/.test(name)).sort();
  return `a *.log file is missing, or one of ${['CURRENT', ...present].join(', ')} is damaged or cut short`;
}
