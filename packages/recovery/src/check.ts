import {
  batchMaker,
  blockLog,
  blockProducer,
  CATALOG,
  chainsAmong,
  growTree,
  headsOf,
  sequencer,
  type BlockRoot,
} from '@pawl/actors';
import { Journal, lastWholeOffset, lockDirectory, openStorage, SegmentError } from '@pawl/journal';
import type { ObjectStore, Storage, View } from '@pawl/journal';
import { rootOf, type Heads } from '@pawl/protocol';
import { States } from '@pawl/runtime';
import { replayAndCheck, type Replayed, type Subject } from './full-replay';
import { forDirectory, problemOf, type OnProgress, type Problem } from './problem';
import { findFaultySegments, type FaultySegment } from './segments';
import { StoredSnapshots } from './stored-snapshots';

export interface ChainSummary {
  readonly size: number;
  /** These two cover all `size` transactions, batched or not. Null on a followed chain. */
  readonly chainHash: string | null;
  readonly root: string | null;
  /** How many are signed, with number 0. */
  readonly batches: number;
  readonly blocks: number;
  /** How many blocks have an entry in the block log, and the newest state root in it. */
  readonly loggedBlocks: number;
  readonly stateRoot: BlockRoot | null;
  readonly heads: Heads;
}

export interface CheckReport {
  readonly ok: boolean;
  /** The last offset that replayed. */
  readonly offset: number;
  /** Replay began after this offset: 0, unless a segment below it cannot be read. */
  readonly from: number;
  readonly chains: Readonly<Record<string, ChainSummary>>;
  /** The earliest first. */
  readonly problems: readonly Problem[];
}

export interface Findings extends CheckReport {
  /** With those whose loss was accepted, which are no problem any more. */
  readonly faultySegments: readonly FaultySegment[];
}

/** Replays a stopped directory from genesis, and checks every hash, signature, snapshot and projection. */
export async function checkDirectory(
  data: string,
  onProgress?: OnProgress,
  objectStore?: ObjectStore | null,
): Promise<CheckReport> {
  const { path, unlock } = await lockDirectory(data, 'read');
  try {
    const { ok, offset, from, chains, problems } = await checkStorage(
      async () => ({ ...(await openStorage(path, 'read')), objectStore }),
      onProgress,
    );
    const placed = await Promise.all(
      problems.map((problem) => (offset === 0 ? withLogOffset(problem, path) : problem)),
    );
    return { ok, offset, from, chains, problems: placed.map((problem) => forDirectory(problem, data)) };
  } finally {
    await unlock();
  }
}

/** A store that refuses to open may still tell how far its logs are whole. */
async function withLogOffset(problem: Problem, path: string): Promise<Problem> {
  const whole =
    problem.offset === null && /[*\d]\.log\b/.test(problem.problem) ? await lastWholeOffset(path) : null;
  return whole === null ? problem : { ...problem, offset: whole + 1 };
}

/** The same, for storage that it opens and closes. It writes nothing there. */
export async function checkStorage(
  open: () => Promise<Storage>,
  onProgress?: OnProgress,
  withScratch?: Subject['withScratch'],
): Promise<Findings> {
  let storage: Storage | undefined;
  try {
    storage = await open();
    const journal = await Journal.open({ ...storage, highWater: null });
    return await journal.read((view) => checkView({ view, catalog: CATALOG, onProgress, withScratch }));
  } catch (error) {
    return {
      ok: false,
      offset: 0,
      from: 0,
      chains: {},
      problems: [problemOf(error, null)],
      faultySegments: [],
    };
  } finally {
    await storage?.close();
  }
}

async function checkView(subject: Subject): Promise<Findings> {
  const genesis = new States(subject.catalog);
  const { states, problems, from, faultySegments } = await replayAndCheck(subject, genesis).then(
    (replayed) => ({ ...replayed, from: 0, faultySegments: [] }),
    (error: unknown) => replayAroundSegments(subject, error),
  );
  const sorted = problems.toSorted((a, b) => (a.offset ?? Infinity) - (b.offset ?? Infinity));
  const chains: Record<string, ChainSummary> = {};
  for (const name of chainsAmong(subject.view.streams))
    chains[name] = await summarize(subject.view, states, name, problems);
  return { ok: problems.length === 0, offset: states.offset, from, chains, problems: sorted, faultySegments };
}

/** Checks each segment on its own, and replays from the first snapshot after the last one that fails. */
async function replayAroundSegments(
  subject: Subject,
  cause: unknown,
): Promise<Replayed & Pick<Findings, 'from' | 'faultySegments'>> {
  if (!(cause instanceof SegmentError) || cause.reason === 'unreachable') throw cause;
  const { view, catalog } = subject;
  const faultySegments = await findFaultySegments(view);
  const last = faultySegments.reduce((highest, { segment }) => Math.max(highest, segment.last), 0);
  const from = last > 0 && (await StoredSnapshots.atOrAbove(view, catalog, last));
  if (!from) throw cause;
  const { states, problems } = await replayAndCheck(subject, from);
  const open = faultySegments
    .filter(({ error }) => error.reason !== 'lost')
    .map(({ chain, error, unreadable }) => problemOf(error, unreadable[0]?.first ?? null, chain));
  return { states, problems: [...open, ...problems], from: from.offset, faultySegments };
}

export async function summarize(
  view: View,
  states: States,
  name: string,
  problems: readonly Problem[],
): Promise<ChainSummary> {
  const { identity, size, chainHash } = states.of(sequencer, name);
  const { frontier, latest } = states.of(batchMaker, name);
  const idsAreRight =
    frontier.size === size || problems.every(({ kind }) => kind === 'segment' || kind === 'snapshot');
  const tree = identity && idsAreRight ? await growTree(view, name, frontier, size) : null;
  return {
    size,
    chainHash: identity && chainHash,
    root: tree && rootOf(tree.frontier),
    batches: (latest?.number ?? -1) + 1,
    blocks: (states.of(blockProducer, name).latest?.number ?? -1) + 1,
    loggedBlocks: states.of(blockLog, name).frontier.size,
    stateRoot: states.of(blockLog, name).newestRoot,
    heads: headsOf(states, name),
  };
}
