import { mkdir, open, readdir, readFile, realpath, rename, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { filesIn } from './archive/files';
import { DamageError, DirectoryError, rootMessage } from './errors';
import { syncDirectory, unlessMissing, writeFileDurably } from './files';
import { openHighWater, readHighWater, resetHighWater } from './high-water';
import type { Storage } from './journal';
import { openRocksStore, suspects } from './rocks-store';
import { lastOffsetOf, readStreams } from './streams';
import type { Store } from './store';

export const FORMAT_VERSION = 1;

export const Layout = {
  format: 'FORMAT',
  /** Written first and renamed to `format` last, so that a crash during the first start is told from damage. */
  creating: 'FORMAT.creating',
  lock: 'lock',
  highWater: 'high-water',
  store: 'journal',
  archive: 'archive',
} as const;

const FORMAT_LINE = `pawl data ${FORMAT_VERSION}\n`;
const HARMLESS = [Layout.lock, `${Layout.creating}.tmp`, 'lost+found', '.DS_Store'];

/** An open data directory. It stays locked until `close`. */
export interface Directory extends Storage {
  readonly path: string;
}

/** Opens a data directory, or makes one where there is nothing. With `read`, no file changes. */
export async function openDirectory(given: string, mode: 'write' | 'read'): Promise<Directory> {
  const path = await locate(given, mode);
  await refuseForeign(path, mode);
  const lock = await takeLock(path, mode);
  try {
    if (!(await readdir(path)).includes(Layout.format)) await create(path);
    await checkFormat(path);
    const store = await openCheckedStore(path, mode);
    const highWater = mode === 'write' ? await openHighWater(join(path, Layout.highWater)) : null;
    const close = async (): Promise<void> => {
      await store.close();
      await highWater?.close();
      await lock?.close();
    };
    return { path, store, files: filesIn(join(path, Layout.archive)), highWater, close };
  } catch (error) {
    await lock?.close();
    throw error;
  }
}

async function locate(given: string, mode: 'write' | 'read'): Promise<string> {
  try {
    if (mode === 'write') await mkdir(given, { recursive: true, mode: 0o700 });
    await readdir(given);
    return await realpath(given);
  } catch (error) {
    throw new DirectoryError(`Cannot use ${given} as the data directory: ${rootMessage(error)}`);
  }
}

async function refuseForeign(path: string, mode: 'write' | 'read'): Promise<void> {
  const names = (await readdir(path)).filter((name) => !HARMLESS.includes(name));
  if (names.includes(Layout.format)) return;
  if (names.length === 0 || names.includes(Layout.creating)) {
    if (mode === 'read') throw new DirectoryError(`${path} holds no Pawl data yet.`);
  } else if (names.includes(Layout.highWater)) {
    throw new DamageError(`${join(path, Layout.format)} is missing`);
  } else {
    throw new DirectoryError(
      `${path} is not a Pawl data directory: it holds ${JSON.stringify(names[0])}. Choose an empty or new directory.`,
    );
  }
}

/** The kernel drops the lock when its process dies, so a crash leaves nothing stale. Readers share it. */
async function takeLock(path: string, mode: 'write' | 'read'): Promise<FileHandle | null> {
  const file = await unlessMissing(open(join(path, Layout.lock), mode === 'write' ? 'a' : 'r'));
  if (file === null || tryLock(file.fd, { shared: mode === 'read' })) return file;
  await file.close();
  throw new DirectoryError(`${path} is in use by another Pawl process. Stop that one first.`);
}

async function create(path: string): Promise<void> {
  await writeFileDurably(join(path, Layout.creating), FORMAT_LINE);
  await (await openRocksStore(join(path, Layout.store), 'create')).close();
  await resetHighWater(join(path, Layout.highWater), 0);
  await rename(join(path, Layout.creating), join(path, Layout.format));
  await syncDirectory(path);
  await syncDirectory(dirname(path));
}

async function checkFormat(path: string): Promise<void> {
  const file = join(path, Layout.format);
  const line = await readFile(file, 'utf8');
  if (line === FORMAT_LINE) return;
  const version = Number(/^pawl data (\d+)\n$/.exec(line)?.[1]);
  if (!(version > FORMAT_VERSION)) throw new DamageError(`${file} does not name a format version`);
  throw new DirectoryError(
    `${file} says format ${version}, and this Pawl reads up to ${FORMAT_VERSION}. Upgrade Pawl.`,
  );
}

/** Looks read-only first: opening to write discards a torn log, which may be the evidence that a repair needs. */
async function openCheckedStore(path: string, mode: 'write' | 'read'): Promise<Store> {
  const storePath = join(path, Layout.store);
  const acknowledged = await readHighWater(join(path, Layout.highWater));
  const store = await openRocksStore(storePath, 'read');
  const snapshot = store.snapshot();
  try {
    const last = lastOffsetOf(await readStreams(snapshot).finally(() => snapshot.release()));
    if (last < acknowledged) {
      throw new DamageError(
        `${storePath} ends at offset ${last}, but ${Layout.highWater} shows that ${acknowledged} was acknowledged: ` +
          (await suspects(storePath)),
      );
    }
  } catch (error) {
    await store.close();
    throw error;
  }
  if (mode === 'read') return store;
  await store.close();
  return openRocksStore(storePath, 'write');
}
