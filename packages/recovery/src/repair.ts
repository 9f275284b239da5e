import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CATALOG } from '@pawl/actors';
import {
  contentsOf,
  DamageError,
  filesIn,
  FORMAT_VERSION,
  Journal,
  Layout,
  lockDirectory,
  lossMarkerName,
  nameWithTime,
  offsetProvenByLogs,
  openCheckedStore,
  parseSegmentName,
  readFormat,
  readHighWater,
  resetHighWater,
  unlessMissing,
  writeFileDurably,
  writeFormat,
} from '@pawl/journal';
import type { ObjectStore, Storage } from '@pawl/journal';
import { statesAt } from '@pawl/runtime';
import { checkStorage, type Findings } from './check';
import { needsObjectStore, replaceDamaged } from './fetch-uploads';
import { commitRepair, finishRepair, Workspace } from './install';
import { lostBodies, type LostBodies, type LostTail } from './loss';
import { problemOf, type OnProgress } from './problem';
import { setReadOnly } from './read-only-marker';
import { isSound, openStaged, salvageStore } from './salvage';
import type { FaultySegment } from './segments';

const LOST_TXS_FILE = 'lost-transactions.jsonl';

export interface RepairOptions {
  readonly acceptLoss?: boolean;
  readonly onProgress?: OnProgress;
  readonly objectStore?: ObjectStore | null;
}

export interface RepairReport {
  /** `refused` means that something would be lost, and nothing was changed. */
  readonly outcome: 'sound' | 'repaired' | 'refused';
  readonly found: readonly string[];
  /** The last offset that is kept. */
  readonly offset: number;
  readonly lostTail: LostTail | null;
  /** False if the high-water file was unusable, so that a journal cut short would look whole. */
  readonly endIsKnown: boolean;
  /** Segments that cannot be read in full, and the bodies that go with them. */
  readonly lostSegments: readonly string[];
  readonly lostBodies: readonly LostBodies[];
  /** The directory that holds what was replaced. */
  readonly kept: string | null;
}

/** Recovers the longest valid prefix of a stopped directory. What it replaces is moved aside, never deleted. */
export async function repairDirectory(data: string, options: RepairOptions = {}): Promise<RepairReport> {
  const { path, unlock } = await lockDirectory(data, 'write');
  const workspace = join(path, Workspace.root);
  try {
    if ((await contentsOf(path)).includes(Layout.restoring))
      throw new DamageError(`Restoring ${path} was interrupted`, 'Run `pawl restore` into it again');
    await rm(workspace, { recursive: true, force: true });
    return (await finishRepair<RepairReport>(path)) ?? (await repair(path, workspace, options));
  } finally {
    await rm(workspace, { recursive: true, force: true }).finally(unlock);
  }
}

async function repair(path: string, workspace: string, options: RepairOptions): Promise<RepairReport> {
  const { acceptLoss = false, onProgress, objectStore } = options;
  const { found, format, acknowledged, findings: first, storeIsSound } = await diagnose(path, options);
  const unseen = first.faultySegments.find(({ error }) => error.reason === 'in an object store');
  if (unseen) throw needsObjectStore(unseen.error.detail);
  const untouched = {
    found,
    offset: first.offset,
    lostTail: null,
    endIsKnown: acknowledged !== null,
    lostSegments: [],
    lostBodies: [],
    kept: null,
  };
  if (found.length === 0) return { ...untouched, outcome: 'sound' };

  const [staged, kept] = [join(workspace, Workspace.staged), join(workspace, Workspace.kept)];
  for (const each of [staged, kept]) await mkdir(each, { recursive: true });
  const job = {
    path,
    workspace,
    staged,
    acknowledged,
    lostTxsFile: join(kept, LOST_TXS_FILE),
    onProgress,
    objectStore,
  };
  const { findings, tail } = storeIsSound ? { findings: first, tail: null } : await salvageStore(job);
  // A segment that is away may only be in cold storage or in another bucket, so mending something else does not give it up.
  const onlySegments = storeIsSound && format !== null && acknowledged !== null;
  const unreadable = findings.faultySegments.filter(
    ({ error }) => error.reason === 'damaged' || (error.reason !== 'lost' && onlySegments),
  );
  const faults = await replaceDamaged(unreadable, objectStore, join(staged, Layout.archive));
  const report = {
    ...untouched,
    offset: findings.offset,
    lostTail: tail,
    lostSegments: faults.map(({ error }) => error.segment),
    lostBodies: await bodiesIn(faults, () =>
      storeIsSound ? openOld(path, acknowledged, objectStore) : openStaged(job, 'read'),
    ),
  };
  if ((tail || faults.length > 0) && !acceptLoss) return { ...report, outcome: 'refused' };

  // A salvaged store holds this release's snapshots, so it takes this release's format.
  if (format !== FORMAT_VERSION) await writeFormat(join(staged, Layout.format));
  if (storeIsSound && acknowledged === null)
    await resetHighWater(join(staged, Layout.highWater), findings.offset);
  if (tail) await setReadOnly(staged, `Repaired with the loss of the events from offset ${tail.first} on.`);
  await mkdir(join(staged, Layout.archive), { recursive: true });
  for (const { chain, segment } of faults)
    await writeFileDurably(join(staged, Layout.archive, lossMarkerName(chain, segment)), '');

  const keepAs = nameWithTime('before-repair');
  const repaired: RepairReport = { ...report, outcome: 'repaired', kept: join(path, keepAs) };
  await writeFileDurably(join(kept, 'report.json'), `${JSON.stringify(repaired, null, 2)}\n`);
  const obsolete = [Layout.rebuilding, ...(await segmentsBeyond(path, findings.offset))];
  await commitRepair(path, { obsolete, keepAs, report: repaired });
  await finishRepair(path);
  return repaired;
}

interface Diagnosis {
  readonly found: readonly string[];
  readonly format: number | null;
  readonly acknowledged: number | null;
  readonly findings: Findings;
  readonly storeIsSound: boolean;
}

/** Looks at each part on its own, so that one that is damaged does not hide the others. */
async function diagnose(path: string, { onProgress, objectStore }: RepairOptions): Promise<Diagnosis> {
  const found: string[] = [];
  const note = (error: unknown): null => (found.push(problemOf(error, null).problem), null);
  const format = await readFormat(join(path, Layout.format)).catch(note);
  const mark = await readHighWater(join(path, Layout.highWater)).catch(note);
  const findings = await checkStorage(() => openOld(path, mark, objectStore), onProgress);
  found.push(...findings.problems.map(({ problem }) => problem));

  const isHalfBuilt = (await contentsOf(path)).includes(Layout.rebuilding);
  if (isHalfBuilt) found.push('A rebuild was interrupted');
  return {
    found,
    format,
    // A power cut can set the mark back.
    acknowledged: mark === null ? null : Math.max(mark, await offsetProvenByLogs(path)),
    findings,
    storeIsSound: isSound(findings) && !isHalfBuilt,
  };
}

async function openOld(
  path: string,
  mark: number | null,
  objectStore?: ObjectStore | null,
): Promise<Storage> {
  const { store } = await openCheckedStore(path, 'read', mark);
  return {
    store,
    files: filesIn(join(path, Layout.archive)),
    objectStore,
    highWater: null,
    close: () => store.close(),
  };
}

async function bodiesIn(
  faults: readonly FaultySegment[],
  open: () => Promise<Storage>,
): Promise<LostBodies[]> {
  if (faults.length === 0) return [];
  const journal = await Journal.open(await open());
  return journal
    .read(async (view) => lostBodies(view, await statesAt(view, CATALOG, view.offset), faults))
    .finally(() => journal.close());
}

/** They hold events of a history that is given up. */
async function segmentsBeyond(path: string, offset: number): Promise<string[]> {
  const names = (await unlessMissing(readdir(join(path, Layout.archive)))) ?? [];
  return names
    .filter((name) => (parseSegmentName(name.replace(/\.lost$/, ''))?.last ?? 0) > offset)
    .map((name) => join(Layout.archive, name));
}
