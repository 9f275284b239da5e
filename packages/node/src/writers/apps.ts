import { blockProducer, readSourceLog, readStatePage, readStateValue, type AppStorage } from '@pawl/actors';
import { startAppRunner, type AppRunner } from '@pawl/app-host';
import { DamageError, type View } from '@pawl/runtime';
import type { ChainConfig } from '../config/types';
import type { Core } from '../core';
import type { WriterContext } from './context';

/** Loads a chain's app, if it has one. Nothing is written. */
export async function startApp(
  context: WriterContext,
  name: string,
  { app, params, block, retired }: ChainConfig,
  origin: string,
): Promise<AppRunner | null> {
  if (!app || retired) return null;
  const { logger, startRunner = startAppRunner } = context;
  return startRunner({
    file: app,
    chain: name,
    origin,
    params,
    txTimeoutMs: block.txTimeoutMs,
    storage: appStorage(context, name),
    log: (level, text) => logger[level]('The app printed', { chain: name, text }),
  });
}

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

function appStorage(core: Core, chain: string): AppStorage {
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
