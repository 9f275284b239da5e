import { PawlError, type Json, type Moment, type QueryTo } from '@pawl/protocol';
import { addressOf, States, type JournalEvent } from '@pawl/runtime';
import type { NodeAt } from '../reading';
import { contentsOf, rowOf } from './event-text';
import { ReadableJournal, type Gap } from './readable';
import type { ReplayCache } from './replay-cache';

/** The event at `offset`, and every actor's state just after it. `initial` has each actor's first state, by address. */
export async function readMoment(
  at: NodeAt,
  replays: ReplayCache,
  initial: Readonly<Record<string, Json>>,
  { offset, whole }: QueryTo<'moment'>,
): Promise<Moment> {
  const { view } = at;
  const { catalog } = at.node.log;
  if (offset < 1 || offset > view.offset)
    throw new PawlError(
      'not_found',
      `there is no event ${offset}; the journal runs from 1 to ${view.offset}`,
    );

  const journal = new ReadableJournal(at);
  let after = await replays.atOrBelow(view, offset - 1);
  for await (const record of journal.records(after.offset + 1, offset + 1)) {
    const [entry, before, { gaps }] = [catalog.decode(record), after, journal];
    after = applyAround(before, entry, gaps);
    if (gaps.length === 0) replays.passed(after);
    if (entry.offset < offset) continue;
    const model = catalog.model(entry.actor);
    const states = Object.entries(initial)
      .filter(([address]) => isKnown(address, gaps))
      .map(([address, first]) => [address, after.byAddress.get(address) ?? first]);
    return {
      row: rowOf(entry, record),
      ...contentsOf(entry.event, whole),
      address: addressOf(model, entry.stream),
      before: before.of(model, entry.stream) as Json,
      states: Object.fromEntries(states) as Moment['states'],
      gaps,
    };
  }
  const files = journal.gaps.filter(({ last }) => last >= offset).map(({ missing }) => missing);
  throw new PawlError('pruned', files.join(' ') || `the journal has no event at offset ${offset}`);
}

/** A chain's states follow from its own events, so a gap in one chain leaves the others whole. */
function applyAround(states: States, entry: JournalEvent, gaps: readonly Gap[]): States {
  if (gaps.length === 0) return states.apply(entry);
  if (gaps.some(({ stream }) => stream === entry.stream)) return states;
  return new States(states.catalog, entry.offset - 1, states.byAddress).apply(entry);
}

/** An actor of the whole node has no chain in its address, and records events in every chain. */
function isKnown(address: string, gaps: readonly Gap[]): boolean {
  return gaps.every(({ stream }) => address.includes('/') && !address.startsWith(`${stream}/`));
}
