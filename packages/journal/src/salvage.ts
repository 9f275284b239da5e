import { constants, cp, readdir, readFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { filesIn } from './archive/files';
import { parseSegmentName } from './archive/segment';
import { SegmentFile } from './archive/segment-file';
import { unlessDamaged } from './errors';
import { syncDirectory, unlessMissing } from './files';
import { findHarm, openWholePart } from './harmed-logs';
import { Space, under } from './keys';
import { Layout } from './layout';
import { mountTable } from './rocks-files/lone-table';
import { writesInLog } from './rocks-files/log-file';
import { openRocksStore } from './rocks-store';
import { recordOf, salvageEvents, type Keep } from './salvage-events';
import { scratchPath, withScratchDirectory, withSnapshot } from './scratch';
import { lastOffsetOf, readStreams } from './streams';

/** The last offset before the first damage in a directory's logs, or null if its store does not open even so. */
export async function lastWholeOffset(data: string): Promise<number | null> {
  const path = join(data, Layout.store);
  const store = await unlessDamaged(openWholePart(path, await findHarm(path), scratchPath()));
  const streams =
    store && (await unlessDamaged(withSnapshot(store, readStreams)).finally(() => store.close()));
  return streams && lastOffsetOf(streams);
}

/** An offset that the logs show was acknowledged, or 0: a damaged commit that has another behind it had been synced. */
export async function offsetProvenByLogs(data: string): Promise<number> {
  const harms = await findHarm(join(data, Layout.store));
  const isProven = harms.some(({ records, isFollowed }) => records === 'commits' && isFollowed);
  const whole = isProven ? await lastWholeOffset(data) : null;
  return whole === null ? 0 : whole + 1;
}

/** Copies a store without the commits from the first damaged one on. False if RocksDB cannot open even that. */
export async function copyStorePrefix(from: string, to: string): Promise<boolean> {
  await rm(to, { recursive: true, force: true });
  await unlessMissing(cp(from, to, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE }));
  for (const { name, wholeBytes } of await findHarm(to)) await truncate(join(to, name), wholeBytes);
  // RocksDB syncs only what it writes itself, and this copy may become the store. The call syncs a file too.
  for (const name of (await unlessMissing(readdir(to))) ?? []) await syncDirectory(join(to, name));
  const store = await unlessDamaged(openRocksStore(to, 'write'));
  await store?.close();
  return store !== null;
}

/**
 * Hands over every record above `after` whose checksum holds, in any order and perhaps twice. Each segment,
 * table and log is read on its own: a record never changes, so nothing that ties the files together is needed.
 */
export async function salvageRecords(
  data: string,
  scratch: string,
  after: number,
  keep: Keep,
): Promise<void> {
  const keepLater: Keep = (record) => (record.offset > after ? keep(record) : Promise.resolve());
  const [archive, store] = [join(data, Layout.archive), join(data, Layout.store)];
  for (const name of (await unlessMissing(readdir(archive))) ?? [])
    if ((parseSegmentName(name)?.last ?? 0) > after) await salvageSegment(archive, name, keepLater);
  const names = (await unlessMissing(readdir(store))) ?? [];
  const blobFiles = names.filter((name) => /^\d+\.blob$/.test(name)).map((name) => join(store, name));
  for (const name of names) {
    if (name.endsWith('.sst')) await salvageTable(join(store, name), blobFiles, scratch, keepLater);
    if (!name.endsWith('.log')) continue;
    for (const write of writesInLog(await readFile(join(store, name))))
      if (write.kind === 'put' && write.key[0] === Space.events[0]) await keepLater(recordOf(write));
  }
}

/** Hands over the records of each frame of one file whose checksum holds. */
export async function salvageSegment(archive: string, name: string, keep: Keep): Promise<void> {
  const file = await unlessDamaged(SegmentFile.open(filesIn(archive), name));
  if (!file) return;
  for (const frame of file.index.frames)
    for (const record of (await unlessDamaged(file.records(frame))) ?? []) await keep(record);
}

function salvageTable(
  table: string,
  blobFiles: readonly string[],
  scratch: string,
  keep: Keep,
): Promise<void> {
  return withScratchDirectory(scratch, async (directory) => {
    await mountTable(table, blobFiles, directory);
    const store = await unlessDamaged(openRocksStore(directory, 'lone'));
    if (!store) return;
    await withSnapshot(store, (reader) => salvageEvents(reader, under(Space.events), keep)).finally(() =>
      store.close(),
    );
  });
}
