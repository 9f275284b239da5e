import type { EventPage, EventQuery } from '@pawl/protocol';
import { ask } from '../node/requests';
import { LIVE_MS, useLoaded, type Loaded } from '../node/use-loaded';

const KEPT_EVENTS = 50;

/** A page of events. One that `follows` the journal asks only for what is new, so a rare filter is searched for once. */
export function useEventPage(query: EventQuery, follows: boolean): Loaded<EventPage> {
  async function load(last: EventPage | undefined): Promise<EventPage> {
    const known = follows ? last : undefined;
    const fresh = await ask('events', { ...query, floor: known?.end });
    return known?.end === fresh.start ? joined(known, fresh) : fresh;
  }
  return useLoaded(JSON.stringify(query), load, { againInMs: follows ? LIVE_MS : undefined, keep: true });
}

function joined(older: EventPage, newer: EventPage): EventPage {
  const events = [...newer.events, ...older.events].slice(0, KEPT_EVENTS);
  const start = events[KEPT_EVENTS - 1]?.offset ?? older.start;
  return { events, start, end: newer.end, gaps: start < older.end ? older.gaps : [] };
}
