import { progressOf } from '@pawl/actors';
import { PawlError, WAIT_LEVELS, type Journey, type Json, type Moment, type WaitLevel } from '@pawl/protocol';
import { addressOf, type States, type View } from '@pawl/runtime';
import { contentsOf, rowOf } from './event-text';
import type { ReplayCache } from './replay-cache';

/** The event at `offset`, and every actor's state just after it. */
export async function readMoment(view: View, replays: ReplayCache, offset: number): Promise<Moment> {
  if (offset >= 1 && offset <= view.offset) {
    const from = await replays.atOrBelow(view, offset - 1);
    for await (const { record, entry, before, after } of replays.replay(view, from)) {
      if (entry.offset < offset) continue;
      const model = replays.catalog.model(entry.actor);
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
  replays: ReplayCache,
  now: States,
  { chain, index }: { readonly chain: string; readonly index: number },
): Promise<Journey['reached']> {
  const has = (states: States, level: WaitLevel): boolean => index < progressOf(states, chain)[level];
  const reached: Journey['reached'] = {};
  for (const level of WAIT_LEVELS.filter((each) => has(now, each))) {
    const from = await lastWhere(view, replays, (states) => !has(states, level));
    for await (const { entry, after } of replays.replay(view, from)) {
      if (!has(after, level)) continue;
      reached[level] = { offset: entry.offset, time: entry.time };
      break;
    }
  }
  return reached;
}

/** A binary search with no replay, for something that holds from the start of the journal and then stops holding. */
async function lastWhere(
  view: View,
  replays: ReplayCache,
  holds: (states: States) => boolean,
): Promise<States> {
  let found = await replays.atOrBelow(view, 0);
  for (let low = 0, high = view.offset; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    const states = await replays.atOrBelow(view, middle);
    if (holds(states)) [found, low] = [states, middle];
    else high = states.offset - 1;
  }
  return found;
}
