// Reading a source chain, for the inbox that makes claims and for the execution that checks them.
import type { States, View } from '@pawl/runtime';
import type { ConsumedLog, DueLogSearch, DueLogVerdict } from '../block-producer/app-port';
import { scanLogs } from '../block-producer/projection';
import type { Core } from '../core';
import { scanEvmLogs } from '../head-tracker/projection';
import { lastConsumable } from '../queries/source-logs';
import { firstUnread, isBefore, isDue, type LogPlace } from './cursors';

/** A chain's logs from a place on, as far as `ctx.consume` could take them. */
export async function* consumableLogs(
  { config }: Pick<Core, 'config'>,
  view: View,
  states: States,
  chain: string,
  from: LogPlace,
): AsyncGenerator<LogPlace & ConsumedLog, void> {
  const end = lastConsumable(config, states, chain) + 1;
  if (from.block >= end) return;
  yield* (Object.hasOwn(config.follow, chain) ? scanEvmLogs : scanLogs)(view, chain, from, end);
}

export function searchDueLog(core: Core, { upTo, cursors }: DueLogSearch): Promise<DueLogVerdict> {
  return core.log.read(async (view, states) => {
    const from = firstUnread(cursors);
    if (!from) return 'none';
    for await (const log of consumableLogs(core, view, states, upTo.chain, from)) {
      if (isBefore(upTo, log)) return 'none';
      if (isDue(cursors, log)) return isBefore(log, upTo) ? 'earlier' : 'this';
    }
    return upTo.block > lastConsumable(core.config, states, upTo.chain) ? 'not_yet' : 'none';
  });
}
