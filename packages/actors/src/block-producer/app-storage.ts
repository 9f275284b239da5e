import { DamageError, type View } from '@pawl/runtime';
import type { Core } from '../core';
import { readSourceLog } from '../queries/source-logs';
import type { AppStorage } from './app-port';
import { readStatePage, readStateValue } from './app-state';
import { blockProducer } from './model';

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
  // To the app's runner any fault is a stall, but damage must stop the node.
  function failOnDamage(error: unknown): never {
    if (error instanceof DamageError) core.log.journal.fail(error);
    throw error;
  }
  return {
    get: (key) => readOwnWrites(core, chain, (view) => readStateValue(view, chain, key)).catch(failOnDamage),
    list: (range) =>
      readOwnWrites(core, chain, (view) => readStatePage(view, chain, range)).catch(failOnDamage),
    // A chain may consume its own logs, from the block that it has just sealed.
    readLog: (ref) => readOwnWrites(core, chain, () => readSourceLog(core, ref)).catch(failOnDamage),
  };
}
