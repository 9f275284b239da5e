import type { States } from '@pawl/runtime';
import type { LogLookup, LogRef } from '../block-producer/app-port';
import { readLog } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { Core } from '../core';
import { trackedIn } from '../head-tracker/model';
import { readEvmLog } from '../head-tracker/projection';

/** The last block of a chain whose logs can never be undone, or -1. */
export function lastConsumable(config: Core['config'], states: States, chain: string): number {
  if (!Object.hasOwn(config.follow, chain)) return lastSealed(states, chain);
  return trackedIn(states, chain)?.cross.finalized.number ?? -1;
}

/** What `ctx.consume` finds. A rejection stalls the transaction. */
export async function readSourceLog(
  { log, config, oldBlocks }: Core,
  { chain, block, logIndex }: LogRef,
): Promise<LogLookup> {
  const isFollowed = Object.hasOwn(config.follow, chain);
  if (!isFollowed && !Object.hasOwn(config.chains, chain)) return 'no_such_log';
  if (block > lastConsumable(config, log.durable, chain)) return 'not_yet';
  if (!isFollowed) return (await log.read((view) => readLog(view, chain, block, logIndex))) ?? 'no_such_log';
  await oldBlocks.ensure(chain, block);
  return (await log.read((view) => readEvmLog(view, chain, block, logIndex))) ?? 'no_such_log';
}
