import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  contentsOf,
  DamageError,
  DirectoryError,
  importBackup,
  Layout,
  lockDirectory,
  openStorage,
} from '@pawl/journal';
import { syncDirectory, unlessMissing, type BackupSummary, type SegmentError } from '@pawl/journal';
import { checkStorage, type CheckReport } from './check';
import type { OnProgress } from './problem';
import { setReadOnly } from './read-only-marker';

const RESTORED: readonly string[] = [
  Layout.format,
  Layout.highWater,
  Layout.store,
  Layout.archive,
  Layout.readOnly,
];

export interface RestoreOptions {
  /** False only for a replica, which never signs on from a backup: its cluster has the rest of the journal. */
  readonly readOnly?: boolean;
  readonly onProgress?: OnProgress;
}

export type RestoreReport = BackupSummary & Pick<CheckReport, 'chains'>;

/** Fills an empty or new directory from a backup, and replays it. A failure leaves the directory empty. */
export async function restoreBackup(
  source: AsyncIterable<Uint8Array>,
  data: string,
  options: RestoreOptions = {},
): Promise<RestoreReport> {
  await refuseUnlessEmpty(data);
  const { path, unlock } = await lockDirectory(data, 'write', { create: true });
  try {
    await refuseUnlessEmpty(path);
    await clear(path);
    return await restoreInto(path, source, options).catch(async (error: unknown) => {
      await clear(path);
      throw error;
    });
  } finally {
    await unlock();
  }
}

async function restoreInto(
  path: string,
  source: AsyncIterable<Uint8Array>,
  { readOnly = true, onProgress }: RestoreOptions,
): Promise<RestoreReport> {
  const staged = join(path, Layout.restoring);
  await mkdir(staged);
  await syncDirectory(path);
  const storage = await openStorage(staged, 'write');
  const summary = await importBackup(source, storage).finally(() => storage.close());

  const { problems, faultySegments, offset, chains } = await checkStorage(
    () => openStorage(staged, 'read'),
    onProgress,
  );
  // No object store is read, so a restore is quick, and works while the store is down.
  const isLeftOut = ({ reason, segment }: SegmentError): boolean =>
    reason === 'lost' || reason === 'in an object store' || summary.absent.includes(segment);
  const wrong =
    problems.find(({ kind }) => kind !== 'segment') ??
    faultySegments.find(({ error }) => !isLeftOut(error))?.error;
  if (wrong || offset !== summary.offset)
    throw new DamageError(
      `The backup does not replay: ${wrong?.problem ?? 'it has another length than it says'}`,
      'Use another backup',
    );

  if (readOnly) await setReadOnly(staged, `Restored from a backup at offset ${offset}.`);
  for (const name of await readdir(staged)) await rename(join(staged, name), join(path, name));
  await syncDirectory(path);
  await rm(staged, { recursive: true });
  await syncDirectory(path);
  return { ...summary, chains };
}

/** What an interrupted restore left counts for nothing. */
async function refuseUnlessEmpty(path: string): Promise<void> {
  const names = await unlessMissing(contentsOf(path)).catch(() => null); // The lock says why it cannot be used.
  const leftovers = names?.includes(Layout.restoring) ? [...RESTORED, Layout.restoring] : [];
  const other = names?.find((name) => !leftovers.includes(name));
  if (other !== undefined)
    throw new DirectoryError(
      `${path} is not empty: it holds ${JSON.stringify(other)}. Restore into an empty or new directory.`,
    );
}

/** The marker goes last, so a crash here leaves what the next restore accepts. */
async function clear(path: string): Promise<void> {
  for (const name of RESTORED) await rm(join(path, name), { recursive: true, force: true });
  await syncDirectory(path);
  await rm(join(path, Layout.restoring), { recursive: true, force: true });
}
