import { readLog } from '@pawl/actors';
import type { LogLookup, LogRef } from '../app';
import type { Core } from '../core';
import { lastSealed } from './blocks';

/** What `ctx.consume` finds: only a log that can never be undone. A rejection stalls the transaction. */
export function readSourceLog({ log, config }: Core, { chain, block, logIndex }: LogRef): Promise<LogLookup> {
  return log.read(async (view, states) => {
    if (Object.hasOwn(config.follow, chain)) return 'not_yet';
    if (!Object.hasOwn(config.chains, chain)) return 'no_such_log';
    if (block > lastSealed(states, chain)) return 'not_yet';
    return (await readLog(view, chain, block, logIndex)) ?? 'no_such_log';
  });
}
