import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CATALOG, MODELS, sequencer, type SegmentArchived } from '@pawl/actors';
import {
  copyStorePrefix,
  DamageError,
  filesIn,
  Journal,
  Layout,
  openRocksStore,
  openHighWater,
  resetHighWater,
} from '@pawl/journal';
import type { Files, JournalRecord, ObjectStore, Storage } from '@pawl/journal';
import { EventLog, systemClock, type States } from '@pawl/runtime';
import { checkStorage, type Findings } from './check';
import { lostTail, type LostTail } from './loss';
import type { OnProgress } from './problem';
import { SalvagedRecords } from './salvaged-records';

const UNSETTLED_BYTES = 8 * 1024 * 1024;

export interface Salvage {
  /** The damaged directory, which is only read. */
  readonly path: string;
  readonly workspace: string;
  /** Where the new store and high-water file go, and any segment that had to be written again. */
  readonly staged: string;
  /** Null if the high-water file is lost. */
  readonly acknowledged: number | null;
  readonly lostTxsFile: string;
  readonly onProgress?: OnProgress;
  readonly objectStore?: ObjectStore | null;
}

/**
 * Builds a store of the longest valid prefix. It starts from a copy of the old store up to its first damaged
 * commit, if that replays, and otherwise from nothing. Then it adds the events that can be found in any file.
 */
export async function salvageStore(job: Salvage): Promise<{ findings: Findings; tail: LostTail | null }> {
  const store = join(job.staged, Layout.store);
  const copy = (await copyStorePrefix(join(job.path, Layout.store), store)) ? await checkStaged(job) : null;
  const base = copy && isSound(copy) ? copy.offset : 0;

  return SalvagedRecords.of(job, base, async (salvaged) => {
    for (let limit = Infinity; ;) {
      if (base === 0) await startEmpty(job);
      const { states, chains } = await extend(job, salvaged, limit);
      const findings = copy && base > 0 && states.offset === base ? copy : await checkStaged(job);
      const wrong = findings.problems.find(({ kind }) => kind !== 'segment');
      if (!wrong) {
        const tail = await lostTail(salvaged, CATALOG, states, chains, job.acknowledged, job.lostTxsFile);
        return { findings, tail };
      }
      // An event whose checksum holds and whose hashes do not: go again, and stop before it.
      if (wrong.offset === null || wrong.offset <= base || wrong.offset > limit)
        throw new DamageError(`What could be salvaged does not replay: ${wrong.problem}`, 'Restore a backup');
      limit = wrong.offset - 1;
      if (base > 0) await copyStorePrefix(join(job.path, Layout.store), store);
    }
  });
}

export function isSound({ problems }: Findings): boolean {
  return problems.every(({ kind }) => kind === 'segment');
}

/** The new store, with the old archive beneath the staged one. */
export async function openStaged(
  { path, staged, objectStore }: Pick<Salvage, 'path' | 'staged' | 'objectStore'>,
  mode: 'read' | 'write',
): Promise<Storage> {
  const [upper, lower] = [staged, path].map((each) => filesIn(join(each, Layout.archive))) as [Files, Files];
  const files: Files = {
    ...upper,
    size: async (name) => (await upper.size(name)) ?? lower.size(name),
    read: async (name, at, length) => (await upper.read(name, at, length)) ?? lower.read(name, at, length),
  };
  const store = await openRocksStore(join(staged, Layout.store), mode);
  if (mode === 'read') return { store, files, objectStore, highWater: null, close: () => store.close() };
  await resetHighWater(join(staged, Layout.highWater), 0);
  const highWater = await openHighWater(join(staged, Layout.highWater));
  const close = async (): Promise<void> => {
    await store.close();
    await highWater.sync();
    await highWater.close();
  };
  return { store, files, objectStore, highWater, close };
}

function checkStaged(job: Salvage): Promise<Findings> {
  return checkStorage(() => openStaged(job, 'read'), job.onProgress);
}

async function startEmpty({ staged }: Salvage): Promise<void> {
  for (const name of [Layout.store, Layout.archive])
    await rm(join(staged, name), { recursive: true, force: true });
  await (await openRocksStore(join(staged, Layout.store), 'create')).close();
}

/** Appends whole decisions from what was salvaged, as a replica would, until one is missing or does not apply. */
async function extend(
  job: Salvage,
  salvaged: SalvagedRecords,
  limit: number,
): Promise<{ states: States; chains: string[] }> {
  const journal = await Journal.open(await openStaged(job, 'write'));
  try {
    const log = await EventLog.open(journal, MODELS, systemClock);
    let decision: JournalRecord[] = [];
    let unsettled = 0;
    for await (const record of salvaged.after(journal.high)) {
      if (record.offset !== journal.high + decision.length + 1 || record.offset > limit) break;
      decision.push(record);
      const entry = attempt(() => log.catalog.decode(record));
      if (!entry) break;
      if (entry.event.type === 'SegmentArchived')
        await healSegment(journal, record.stream, entry.event as SegmentArchived);
      if (entry.continues) continue;
      if (!attempt(() => (log.import(decision), true))) break;
      unsettled += decision.reduce((bytes, { payload }) => bytes + payload.length, 0);
      decision = [];
      job.onProgress?.(record.offset, job.acknowledged ?? undefined, 'salvaging');
      if (unsettled < UNSETTLED_BYTES) continue;
      await journal.settled();
      unsettled = 0;
    }
    await log.snapshot();
    const states = log.durable;
    return {
      states,
      chains: [...journal.streams.keys()].filter((name) => states.of(sequencer, name).identity),
    };
  } finally {
    await journal.close();
  }
}

/** The events are at hand and about to be deleted, so a segment that is not whole is written again. */
async function healSegment(journal: Journal, stream: string, segment: SegmentArchived): Promise<void> {
  if (await journal.read((view) => view.archive.examine(stream, segment)))
    await journal.writeSegment(stream, segment);
}

/** Null for an event that cannot be read or applied. */
function attempt<T>(step: () => T): T | null {
  try {
    return step();
  } catch {
    return null;
  }
}
