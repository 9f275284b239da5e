import { DamageError, rootMessage, type JournalRecord, type View } from '@pawl/journal';
import type { Catalog, JournalEvent } from './codec';
import { snapshotAtOrBelow } from './snapshots';
import type { States } from './states';

export interface ReplayStep {
  readonly record: JournalRecord;
  readonly entry: JournalEvent;
  readonly before: States;
  readonly after: States;
}

/** Applies, one at a time, the events that follow `from`. It decides nothing and writes nothing. */
export async function* replay(view: View, catalog: Catalog, from: States): AsyncGenerator<ReplayStep, void> {
  let before = from;
  for await (const record of view.scanAll(from.offset)) {
    const entry = catalog.decode(record);
    const after = applyStored(before, entry);
    yield { record, entry, before, after };
    before = after;
  }
}

/** Every actor's state just after `offset`, from the nearest snapshot and the events since. */
export async function statesAt(view: View, catalog: Catalog, offset: number): Promise<States> {
  let states = await snapshotAtOrBelow(view, catalog, offset);
  if (states.offset === offset) return states;
  for await (const { after } of replay(view, catalog, states)) {
    states = after;
    if (states.offset === offset) break;
  }
  return states;
}

function applyStored(states: States, entry: JournalEvent): States {
  try {
    return states.apply(entry);
  } catch (error) {
    const { offset, stream, event } = entry;
    throw new DamageError(
      `${event.type} at offset ${offset} of "${stream}" does not follow from earlier events: ${rootMessage(error)}`,
    );
  }
}
