import { mkdir, open, readdir, realpath, rename, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { filesIn } from './archive/files';
import { openCheckedStore } from './checked-store';
import { DamageError, DirectoryError, explainDenial, rootMessage } from './errors';
import { syncDirectory, unlessMissing } from './files';
import { FORMAT_VERSION, readFormat, writeFormat } from './format';
import { openHighWater, readHighWater, resetHighWater } from './high-water';
import type { Storage } from './journal';
import { Layout } from './layout';
import { openRocksStore } from './rocks-store';
import type { Store } from './store';

/** What may lie in a directory that still counts as empty. */
const HARMLESS = [Layout.lock, `${Layout.creating}.tmp`, 'lost+found', '.DS_Store'];

const TO_FINISH = {
  [Layout.restoring]: 'Run `pawl restore` into it again',
  [Layout.repairing]: 'Run `pawl replay --repair` on it again',
  [Layout.rebuilding]: 'Run `pawl replay --rebuild` on it again',
};

type Mode = 'write' | 'read';

/** An open data directory. It stays locked until `close`. */
export interface Directory extends Storage {
  readonly path: string;
}

/** A directory that no other process writes, and that none reads if it is locked to write. */
export interface LockedDirectory {
  readonly path: string;
  unlock(): Promise<void>;
}

/** Opens a data directory, or makes one where there is nothing. With `read`, no file changes. */
export async function openDirectory(given: string, mode: Mode): Promise<Directory> {
  const { path, unlock } = await lockDirectory(given, mode, { create: mode === 'write' });
  try {
    const storage = await openStorage(path, mode);
    return { ...storage, path, close: () => storage.close().finally(unlock) };
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** Refuses a directory that holds something else, and one that holds nothing unless it may `create`. */
export async function lockDirectory(
  given: string,
  mode: Mode,
  { create = false } = {},
): Promise<LockedDirectory> {
  const path = await locate(given, create);
  const names = await contentsOf(path);
  const isOurs = [Layout.format, Layout.highWater, Layout.restoring, Layout.repairing].some((name) =>
    names.includes(name),
  );
  const isNew = names.length === 0 || names.includes(Layout.creating);
  if (isNew && !create && !names.includes(Layout.format))
    throw new DirectoryError(`${path} holds no Pawl data yet.`);
  if (!isOurs && !isNew) {
    throw new DirectoryError(
      `${path} is not a Pawl data directory: it holds ${JSON.stringify(names[0])}. Choose an empty or new directory.`,
    );
  }
  const lock = await takeLock(path, mode).catch((error: unknown) => {
    throw explainDenial(error, path);
  });
  return { path, unlock: async () => lock?.close() };
}

/** The names in a directory, but for those that mean nothing. */
export async function contentsOf(path: string): Promise<string[]> {
  return (await readdir(path)).filter((name) => !HARMLESS.includes(name));
}

/** Opens a directory that the caller has locked. An interrupted task is refused, unless the caller is `finishing` it. */
export async function openStorage(
  path: string,
  mode: Mode,
  finishing?: keyof typeof TO_FINISH,
): Promise<Storage> {
  const names = await contentsOf(path);
  for (const [marker, remedy] of Object.entries(TO_FINISH)) {
    if (names.includes(marker) && marker !== finishing)
      throw new DamageError(
        `${join(path, marker)} shows that ${marker} this directory was interrupted`,
        remedy,
      );
  }
  if (!names.includes(Layout.format) && (names.length === 0 || names.includes(Layout.creating)))
    await create(path);
  const format = await readFormat(join(path, Layout.format));
  const acknowledged = await readHighWater(join(path, Layout.highWater));
  const { store: opened, cuts } = await openCheckedStore(path, mode, acknowledged);
  const store = format < FORMAT_VERSION ? raisingFormat(opened, join(path, Layout.format)) : opened;
  const highWater = mode === 'write' ? await openHighWater(join(path, Layout.highWater)) : null;
  const close = async (): Promise<void> => {
    await store.close();
    await highWater?.close();
  };
  return { store, files: filesIn(join(path, Layout.archive)), highWater, cuts, close };
}

/**
 * Raises the format just before the first commit, so that an older release refuses the directory by name.
 * After a start that failed and stored nothing, that release can still be run.
 */
function raisingFormat(store: Store, path: string): Store {
  let raised: Promise<void> | undefined;
  return {
    commit: (...commit) => (raised ??= writeFormat(path)).then(() => store.commit(...commit)),
    snapshot: () => store.snapshot(),
    compact: (range) => store.compact(range),
    close: () => store.close(),
  };
}

async function locate(given: string, create: boolean): Promise<string> {
  try {
    if (create) await mkdir(given, { recursive: true, mode: 0o700 });
    await readdir(given);
    return await realpath(given);
  } catch (error) {
    const denial = explainDenial(error, given);
    if (denial instanceof DirectoryError) throw denial;
    throw new DirectoryError(`Cannot use ${given} as the data directory: ${rootMessage(error)}`);
  }
}

/** The kernel drops the lock when its process dies, so a crash leaves nothing stale. Readers share it. */
async function takeLock(path: string, mode: Mode): Promise<FileHandle | null> {
  const file = await unlessMissing(open(join(path, Layout.lock), mode === 'write' ? 'a' : 'r'));
  if (file === null || tryLock(file.fd, { shared: mode === 'read' })) return file;
  await file.close();
  throw new DirectoryError(`${path} is in use by another Pawl process. Stop that one first.`);
}

async function create(path: string): Promise<void> {
  await writeFormat(join(path, Layout.creating));
  await (await openRocksStore(join(path, Layout.store), 'create')).close();
  await resetHighWater(join(path, Layout.highWater), 0);
  await rename(join(path, Layout.creating), join(path, Layout.format));
  await syncDirectory(path);
  await syncDirectory(dirname(path));
}
