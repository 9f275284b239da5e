import { PawlError, WAIT_LEVELS, type Journey, type Json, type Moment, type WaitLevel } from '@pawl/protocol';
import { addressOf, replay, snapshotAtOrBelow, statesAt } from '@pawl/runtime';
import type { Catalog, States, View } from '@pawl/runtime';
import { progressOf } from '../queries/progress';
import { contentsOf, rowOf } from './event-text';

const LOOK_AHEAD_EVENTS = 32;

/** The event at `offset`, and every actor's state just after it. */
export async function readMoment(view: View, catalog: Catalog, offset: number): Promise<Moment> {
  if (offset >= 1 && offset <= view.offset) {
    const earlier = await statesAt(view, catalog, offset - 1);
    for await (const { record, entry, before, after } of replay(view, catalog, earlier)) {
      const model = catalog.model(entry.actor);
      return {
        row: rowOf(entry, record),
        ...contentsOf(entry.event),
        address: addressOf(model, entry.stream),
        before: before.of(model, entry.stream) as Json,
        states: Object.fromEntries(after.byAddress) as Moment['states'],
      };
    }
  }
  throw new PawlError('not_found', `there is no event ${offset}; the journal runs from 1 to ${view.offset}`);
}

/** The events that took a transaction to each level that it has in `now`, which are the view's states. */
export async function findMilestones(
  view: View,
  catalog: Catalog,
  now: States,
  { chain, index }: { readonly chain: string; readonly index: number },
): Promise<Journey['reached']> {
  const has = (states: States, level: WaitLevel): boolean => index < progressOf(states, chain)[level];
  const levels = WAIT_LEVELS.filter((level) => has(now, level));
  const reached: Journey['reached'] = {};
  const offsetOf = (level: WaitLevel): number | undefined => reached[level]?.offset;
  for (const level of levels) {
    if (reached[level]) continue;
    const from = await lastSnapshotWhere(view, catalog, (states) => !has(states, level));
    for await (const { entry, before, after } of replay(view, catalog, from)) {
      // Several levels usually fall between the same two snapshots, so all are noted on the way.
      for (const each of levels)
        if (has(after, each) && !has(before, each))
          reached[each] = { offset: entry.offset, time: entry.time };
      if (entry.offset >= (offsetOf(level) ?? Infinity) + LOOK_AHEAD_EVENTS) break;
    }
  }
  return reached;
}

/** A binary search, for something that holds from the start of the journal and then stops holding. */
async function lastSnapshotWhere(
  view: View,
  catalog: Catalog,
  holds: (states: States) => boolean,
): Promise<States> {
  let found = await snapshotAtOrBelow(view, catalog, 0);
  for (let low = 0, high = view.offset; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    const snapshot = await snapshotAtOrBelow(view, catalog, middle);
    if (holds(snapshot)) [found, low] = [snapshot, middle];
    else high = snapshot.offset - 1;
  }
  return found;
}
