import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CATALOG } from '@pawl/actors';
import {
  DamageError,
  Journal,
  Layout,
  lockDirectory,
  NewerDataError,
  openStorage,
  Space,
  syncDirectory,
  under,
  writeFileDurably,
} from '@pawl/journal';
import type { ObjectStore, Store, View, Write } from '@pawl/journal';
import { replay, snapshotAtOrBelow, SnapshotSchedule, States } from '@pawl/runtime';
import type { OnProgress } from './problem';

/** Events are projected this much at a time. */
const COMMIT = { bytes: 4 * 1024 * 1024, events: 1000 };
const DERIVED = [Space.snapshots, Space.projections, Space.idIndex, Space.stateTree].map(under);

/** Makes all projections and snapshots again from events, and resolves with the last offset. */
export async function rebuildDirectory(
  data: string,
  onProgress?: OnProgress,
  objectStore?: ObjectStore | null,
): Promise<number> {
  const { path, unlock } = await lockDirectory(data, 'write');
  const marker = join(path, Layout.rebuilding);
  const withView = async (
    mode: 'read' | 'write',
    use: (view: View, store: Store) => Promise<void>,
  ): Promise<number> => {
    const storage = await openStorage(path, mode, Layout.rebuilding);
    try {
      const journal = await Journal.open({ ...storage, objectStore });
      await journal.read((view) => use(view, storage.store));
      return journal.low;
    } finally {
      await storage.close();
    }
  };

  try {
    // Nothing is wiped until it is certain that every event can be read.
    await withView('read', (view) => readThrough(view, onProgress));
    await writeFileDurably(marker, 'Run `pawl replay --rebuild` to finish.\n');
    await withView('write', (view, store) => project(view, store, onProgress));
    // So that the wiped keys leave the disk, and slow no read.
    const offset = await withView('write', async (_, store) => {
      for (const range of DERIVED) await store.compact(range);
    });
    await rm(marker);
    await syncDirectory(path);
    return offset;
  } finally {
    await unlock();
  }
}

async function readThrough(view: View, onProgress?: OnProgress): Promise<void> {
  // Any other fault of a snapshot is what a rebuild mends.
  await snapshotAtOrBelow(view, CATALOG, view.offset).catch((error: unknown) => {
    if (error instanceof NewerDataError) throw error;
  });
  for await (const { entry } of replay(view, CATALOG, new States(CATALOG)))
    onProgress?.(entry.offset, view.offset, 'reading events');
}

async function project(view: View, store: Store, onProgress?: OnProgress): Promise<void> {
  const schedule = new SnapshotSchedule();
  const commit = (writes: readonly Write[]): Promise<void> =>
    store.commit(writes).catch((error: Error) => {
      throw new DamageError(
        `The rebuild could not write: ${error.message}`,
        'Fix the disk, and run `pawl replay --rebuild` again',
      );
    });
  await commit(DERIVED.map((range) => ({ kind: 'deleteRange', ...range })));

  let writes: Write[] = [];
  let [bytes, events] = [0, 0];
  for await (const { entry, record, before, after } of replay(view, CATALOG, new States(CATALOG))) {
    for (const write of after.project(entry, before)) writes.push(write);
    schedule.count(record.payload.length);
    const isLast = entry.offset === view.offset;
    if (schedule.due || isLast) writes.push(schedule.take(after));
    bytes += record.payload.length;
    if (!isLast && bytes < COMMIT.bytes && ++events < COMMIT.events) continue;
    await commit(writes);
    [writes, bytes, events] = [[], 0, 0];
    onProgress?.(entry.offset, view.offset, 'rebuilding');
  }
}
