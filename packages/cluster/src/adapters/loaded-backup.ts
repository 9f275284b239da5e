// A peer's backup is restored beside the journal in use. One rename commits it, and each move after that can be made again.
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Layout, lockDirectory, rootMessage, syncDirectory, unlessMissing } from '@pawl/journal';
import { restoreBackup, type RestoreReport } from '@pawl/recovery';
import { TransientError } from '../errors';
import type { Peer } from '../member/ports';

const LOADING = 'peer-backup.tmp';
const LOADED = 'peer-backup';
const REPLACED = 'replaced';
const JOURNAL = [Layout.store, Layout.archive, Layout.highWater, Layout.format];

/** Downloads a backup, and replays it. */
export async function loadBackup(
  peer: Pick<Peer, 'url' | 'backup'>,
  path: string,
  ownOffset: number,
  signal: AbortSignal,
): Promise<RestoreReport> {
  const loading = join(path, LOADING);
  await rm(loading, { recursive: true, force: true });
  const onProgress = (): void => signal.throwIfAborted();
  const report = await restoreBackup(peer.backup(), loading, { readOnly: false, onProgress }).catch(
    (error: unknown) => {
      throw error instanceof TransientError
        ? error
        : new TransientError(`the backup of ${peer.url}: ${rootMessage(error)}`);
    },
  );
  if (report.offset <= ownOffset) throw new TransientError(`the backup of ${peer.url} is behind this node`);
  return report;
}

/** From here on the backup will take the place of the journal in use, which is kept unless it is empty. */
export async function commitBackup(path: string, ownOffset: number): Promise<void> {
  const loading = join(path, LOADING);
  // An empty archive too must take the place of the old one.
  await mkdir(join(loading, Layout.archive), { recursive: true });
  if (ownOffset > 0) await mkdir(join(loading, REPLACED));
  await syncDirectory(loading);
  await rename(loading, join(path, LOADED));
  await syncDirectory(path);
}

/** Puts a loaded backup in place, if there is one. Gives the path of the journal that it set aside. */
export async function installBackup(data: string): Promise<string | null> {
  if (!(await exists(join(data, LOADED)).catch(() => false))) return null; // Opening says what is wrong with `data`.
  const { path, unlock } = await lockDirectory(data, 'write');
  try {
    const [loaded, replaced] = [join(path, LOADED), join(path, LOADED, REPLACED)];
    const keeps = await exists(replaced);
    for (const name of JOURNAL) {
      if (!(await exists(join(loaded, name)))) continue;
      if (await exists(join(path, name)))
        await move(path, keeps ? replaced : loaded, name, keeps ? name : `${name}.empty`);
      await move(loaded, path, name);
    }
    const aside = `set-aside-${new Date().toISOString().replace(/[-:.]/g, '')}`;
    if (keeps) await move(loaded, path, REPLACED, aside);
    await rm(loaded, { recursive: true });
    await syncDirectory(path);
    return keeps ? join(path, aside) : null;
  } finally {
    await unlock();
  }
}

async function exists(path: string): Promise<boolean> {
  return (await unlessMissing(stat(path))) !== null;
}

async function move(from: string, to: string, name: string, newName = name): Promise<void> {
  await rename(join(from, name), join(to, newName));
  await syncDirectory(to);
  await syncDirectory(from);
}
