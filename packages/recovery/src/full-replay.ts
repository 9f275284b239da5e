import { idSource, pruner } from '@pawl/actors';
import { checkIdIndex } from '@pawl/id-index';
import {
  DamageError,
  eventKey,
  rootMessage,
  SegmentError,
  Space,
  under,
  withScratchStore,
} from '@pawl/journal';
import type { Store, View } from '@pawl/journal';
import { replay, type Catalog, type ReplayStep, type States } from '@pawl/runtime';
import { Auditor } from './audit';
import { ExpectedKeys } from './expected-keys';
import { problemOf, REBUILD, REPAIR, type OnProgress, type Problem } from './problem';
import { StateRoots } from './state-roots';
import { StoredSnapshots } from './stored-snapshots';

/** Batches and blocks are checked while replay goes on, so that hashing never waits for a read. */
const CHECKS_IN_FLIGHT = 3;

export interface Subject {
  readonly view: View;
  readonly catalog: Catalog;
  readonly onProgress?: OnProgress;
  /** Lends an empty store: RocksDB in a temporary directory, unless this is given. */
  readonly withScratch?: typeof withScratchStore;
}

export interface Replayed {
  /** After the last event that could be applied. */
  readonly states: States;
  readonly problems: readonly Problem[];
}

/** Replays to the end, and checks each event and all that was derived from it. It rejects if a segment fails. */
export function replayAndCheck(subject: Subject, from: States): Promise<Replayed> {
  const { withScratch = withScratchStore } = subject;
  return withScratch(async (scratch) => {
    const replaying = new FullReplay(subject, from, scratch);
    try {
      const problems = await replaying.findProblems();
      return { states: replaying.states, problems };
    } catch (error) {
      if (error instanceof SegmentError) throw error;
      const { offset } = replaying.states;
      return {
        states: replaying.states,
        problems: [problemOf(error, offset < subject.view.offset ? offset + 1 : null)],
      };
    }
  });
}

class FullReplay {
  states: States;
  private readonly auditor: Auditor;
  private readonly expected: ExpectedKeys;
  private readonly roots: StateRoots;
  private readonly snapshots: StoredSnapshots;
  private readonly bytes = new Map<string, number>();
  /** From genesis, and not from a snapshot behind a segment that cannot be read. */
  private readonly whole: boolean;
  private readonly checking: Promise<void>[] = [];
  private wrongContents: Problem | null = null;
  private wrongSnapshot: Problem | null = null;

  constructor(
    private readonly subject: Subject,
    private readonly from: States,
    scratch: Store,
  ) {
    this.states = from;
    this.whole = from.offset === 0;
    this.auditor = new Auditor(subject.view);
    this.expected = new ExpectedKeys(subject.view, scratch);
    this.roots = new StateRoots(subject.view, this.expected, scratch);
    this.snapshots = new StoredSnapshots(subject.view, subject.catalog, from.offset);
  }

  async findProblems(): Promise<Problem[]> {
    const { view, onProgress } = this.subject;
    if (this.whole) await this.roots.chooseBlocks();
    const wrongEvent = await this.replayToEnd().finally(() => Promise.all(this.checking));
    if (wrongEvent) return [wrongEvent];
    onProgress?.(view.offset, view.offset, 'comparing projections');
    if (!this.wrongContents) await this.checkEventKeys();
    // Contents are read through projections, so they are only to blame if those are right.
    const derived = (await this.wrongProjection()) ?? this.wrongContents;
    const problems = [derived, this.wrongSnapshot ?? (await this.snapshots.leftOver())];
    return problems.filter((problem) => problem !== null);
  }

  /** It stops at an event that is wrong in itself. */
  private async replayToEnd(): Promise<Problem | null> {
    const { view, catalog, onProgress } = this.subject;
    for await (const step of replay(view, catalog, this.from)) {
      try {
        this.auditor.checkEvent(step);
        this.roots.checkEvent(step.entry);
      } catch (error) {
        return eventProblem(step, error);
      }
      await this.follow(step);
      onProgress?.(step.entry.offset, view.offset, 'replaying');
    }
    return null;
  }

  private async follow(step: ReplayStep): Promise<void> {
    const { entry, record, before, after } = step;
    const checking = this.auditor.checkContents(step)?.catch((error: unknown) => {
      if (error instanceof SegmentError || entry.offset > (this.wrongContents?.offset ?? Infinity)) return;
      this.wrongContents = eventProblem(step, error);
    });
    if (checking && this.checking.push(checking) > CHECKS_IN_FLIGHT) await this.checking.shift();
    await this.expected.add(after.project(entry, before), entry.offset);
    await this.roots.follow(entry);
    this.wrongSnapshot ??= await this.snapshots.check(after);
    this.bytes.set(entry.stream, (this.bytes.get(entry.stream) ?? 0) + record.payload.length);
    this.states = after;
  }

  private async wrongProjection(): Promise<Problem | null> {
    const { view } = this.subject;
    const difference = await this.expected.firstDifference(this.whole);
    if (difference) return difference;
    for (const chain of view.streams.keys()) {
      const problem = await checkIdIndex(
        view,
        idSource(() => this.states),
        chain,
      );
      if (problem) return { kind: 'projection', offset: null, chain, problem, remedy: REBUILD };
      const wrongTree = await this.roots.wrongTree(chain);
      if (wrongTree) return wrongTree;
    }
    return null;
  }

  /** Nothing may lie where replay did not look. */
  private async checkEventKeys(): Promise<void> {
    const { view } = this.subject;
    const known = Object.values(Space)
      .filter((space) => space !== Space.events)
      .map(under);
    for (const [stream, { lastOffset, bytes }] of view.streams) {
      if (this.whole && bytes !== this.bytes.get(stream))
        throw new DamageError(`The totals of "${stream}" are wrong`);
      const start = eventKey(stream, this.states.of(pruner, stream).last + 1);
      known.push({ start, end: eventKey(stream, lastOffset + 1) });
      // Only for RocksDB's checksums.
      for await (const entry of view.scan({ start, end: eventKey(stream, this.from.offset + 1) })) void entry;
    }
    known.sort((a, b) => Buffer.compare(a.start, b.start));
    for (let i = 0; i <= known.length; i++) {
      const gap = {
        start: known[i - 1]?.end ?? Uint8Array.of(0),
        end: known[i]?.start ?? Uint8Array.of(0xff, 0xff),
      };
      for await (const { key } of view.scan(gap, { limit: 1 }))
        throw new DamageError(
          `The store has a key that Pawl did not put there: ${key.toString('hex', 0, 64)}`,
        );
    }
  }
}

function eventProblem({ entry: { offset, stream, event } }: ReplayStep, error: unknown): Problem {
  const cause = error instanceof DamageError ? error.problem : rootMessage(error);
  return {
    kind: 'event',
    offset,
    chain: stream,
    problem: `${event.type} at offset ${offset} is wrong: ${cause}`,
    remedy: REPAIR,
  };
}
