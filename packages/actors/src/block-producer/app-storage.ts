import { DamageError, type States, type View } from '@pawl/runtime';
import type { Core } from '../core';
import { searchDueLog } from '../inbox/source';
import { readSourceLog } from '../queries/source-logs';
import type { AppStorage, RecentState } from './app-port';
import { readStateValues, scanState } from './app-state';
import { blockProducer, executedTo } from './model';
import { nextBlock, setupFor } from './open';

/** Lends a view that holds all that the chain's block-producer has recorded. */
export async function readOwnWrites<T>(
  { log }: Core,
  chain: string,
  use: (view: View) => Promise<T>,
): Promise<T> {
  // Under load some actor always has a commit in flight, so wait only for this one's.
  if (log.durable.of(blockProducer, chain) !== log.latest.of(blockProducer, chain))
    await log.journal.settled();
  return log.read(use);
}

export function appStorage(core: Core, chain: string): AppStorage {
  const read = <T>(use: (view: View) => Promise<T>): Promise<T> =>
    failOnDamage(core, readOwnWrites(core, chain, use));
  return {
    getMany: (keys) => read((view) => readStateValues(view, chain, keys)),
    scan: (scan) => read((view) => scanState(view, chain, scan)),
    // A chain may consume its own logs, from the block that it has just sealed.
    readLog: (ref) => read(() => readSourceLog(core, ref)),
    searchDueLog: (search) => read(() => searchDueLog(core, search)),
  };
}

export function recentState(core: Core, chain: string): RecentState {
  return stateOf(
    core,
    chain,
    (use) => core.log.read(use),
    () => core.log.durable,
  );
}

/** Lends the durable state as it is now. It stays so for as long as `use` runs. */
export function withFixedState<T>(
  core: Core,
  chain: string,
  use: (state: RecentState) => Promise<T>,
): Promise<T> {
  return core.log.read(async (view, states) => {
    const reads = new Set<Promise<unknown>>();
    let isOver = false;
    async function lend<Answer>(read: (view: View) => Promise<Answer>): Promise<Answer> {
      if (isOver) throw new Error('This state was lent, and has been given back');
      const reading = read(view);
      reads.add(reading);
      return reading.finally(() => reads.delete(reading));
    }
    try {
      return await use(stateOf(core, chain, lend, () => states));
    } finally {
      isOver = true;
      await Promise.allSettled(reads);
    }
  });
}

type Lend = <T>(use: (view: View) => Promise<T>) => Promise<T>;

function stateOf(core: Core, chain: string, lend: Lend, states: () => States): RecentState {
  const read: Lend = (use) => failOnDamage(core, lend(use));
  return {
    getMany: (keys) => read((view) => readStateValues(view, chain, keys)),
    scan: (scan) => read((view) => scanState(view, chain, scan)),
    executedTo: () => executedTo(states().of(blockProducer, chain)),
    dueSetup(app) {
      const state = states().of(blockProducer, chain);
      const setup = setupFor(app, state);
      return setup && { setup, block: nextBlock(state, core.clock.now()) };
    },
  };
}

/** To the app's runner any fault is a stall, but damage must stop the node. */
export async function failOnDamage<T>({ log }: Core, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof DamageError) log.journal.fail(error);
    throw error;
  }
}
