import type { LogLookup, LogRef } from '../block-producer/app-port';
import { readLog } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { Core } from '../core';
import { trackedIn } from '../head-tracker/model';
import { readEvmLog } from '../head-tracker/projection';

/** What `ctx.consume` finds: only a log that can never be undone. A rejection stalls the transaction. */
export async function readSourceLog(
  { log, config, oldBlocks }: Core,
  { chain, block, logIndex }: LogRef,
): Promise<LogLookup> {
  if (Object.hasOwn(config.follow, chain)) {
    if (block > (trackedIn(log.durable, chain)?.cross.finalized.number ?? -1)) return 'not_yet';
    await oldBlocks.ensure(chain, block);
    return (await log.read((view) => readEvmLog(view, chain, block, logIndex))) ?? 'no_such_log';
  }
  if (!Object.hasOwn(config.chains, chain)) return 'no_such_log';
  if (block > lastSealed(log.durable, chain)) return 'not_yet';
  return (await log.read((view) => readLog(view, chain, block, logIndex))) ?? 'no_such_log';
}
