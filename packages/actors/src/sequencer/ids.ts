import { IdIndexes, type IdIndexSettings, type IdSource } from '@pawl/id-index';
import type { EventLog, States } from '@pawl/runtime';
import type { TxsSequenced } from './events';
import { sequencer } from './model';
import { readIds } from './projection';

/** The sequencer's table of ids, as the id index reads it. */
export function idSource(states: () => States): IdSource {
  return { size: (chain) => states().of(sequencer, chain).size, read: readIds };
}

/** Opens the id index of each of these chains, and keeps it up with the journal. */
export async function openIdIndexes(
  log: EventLog,
  chains: readonly string[],
  settings?: IdIndexSettings,
): Promise<IdIndexes> {
  const ids = await IdIndexes.open(
    log.journal,
    idSource(() => log.durable),
    chains,
    settings,
  );
  log.subscribe(({ stream, event }) => {
    if (event.type === 'TxsSequenced' && ids.has(stream)) ids.of(stream).add((event as TxsSequenced).ids);
  });
  return ids;
}
