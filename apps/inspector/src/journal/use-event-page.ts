import type { EventPage } from '@pawl/protocol';
import { use, useEffect, useRef } from 'react';
import { ask } from '../node/requests';
import { Online, useLoaded, type Loaded } from '../node/use-loaded';
import { searchOf, type Query } from '../route';

const EVERY_MS = 1000;
const KEPT_EVENTS = 50;

/** A page of events. One that `follows` the journal asks only for what is new, so a rare filter is searched for once. */
export function useEventPage(query: Query, follows: boolean): Loaded<EventPage> {
  const key = `events${searchOf(query)}`;
  const online = use(Online);
  const last = useRef<{ readonly key: string; readonly page: EventPage } | null>(null);
  // The node that comes back may have another journal.
  useEffect(() => void (last.current = null), [online]);

  async function load(): Promise<EventPage> {
    const known = follows && last.current?.key === key ? last.current.page : undefined;
    const fresh = await ask('events', { ...query, floor: known?.end });
    const page = known?.end === fresh.start ? joined(known, fresh) : fresh;
    last.current = { key, page };
    return page;
  }
  return useLoaded(key, load, follows ? EVERY_MS : null);
}

function joined(older: EventPage, newer: EventPage): EventPage {
  const events = [...newer.events, ...older.events].slice(0, KEPT_EVENTS);
  return { events, start: events[KEPT_EVENTS - 1]?.offset ?? older.start, end: newer.end };
}
