import type { JournalRecord } from '@pawl/journal';
import type { EventFilter, EventPage, EventRow } from '@pawl/protocol';
import type { Catalog, View } from '@pawl/runtime';
import { rowOf } from './event-text';

export const PAGE_EVENTS = 50;
/** A page ends after this much reading, however few events matched, and says where. */
export const SEARCH = { events: 5000, offsets: 50_000, bytes: 32 * 1024 * 1024 };
/** The journal is read forwards only, so a page that goes back reads it a window at a time. */
const WINDOW = { first: PAGE_EVENTS, largest: 800, growBelowBytes: 1024 * 1024 };

export interface EventQuery extends EventFilter {
  /** The events just below this offset; without it and `from`, the newest. */
  readonly before?: number;
  /** Going back, stop at this offset. */
  readonly floor?: number;
  /** The events from this offset on. */
  readonly from?: number;
}

export function readEventPage(view: View, catalog: Catalog, query: EventQuery): Promise<EventPage> {
  const search = new Search(view, catalog, query);
  const within = (offset: number): number => Math.min(Math.max(offset, 1), view.offset + 1);
  return query.from === undefined
    ? search.back(within(query.before ?? Infinity), within(query.floor ?? 1))
    : search.forward(within(query.from));
}

class Search {
  private events = 0;
  private bytes = 0;

  constructor(
    private readonly view: View,
    private readonly catalog: Catalog,
    private readonly filter: EventFilter,
  ) {}

  async forward(start: number): Promise<EventPage> {
    const events: EventRow[] = [];
    for await (const record of this.records(start)) {
      if (events.length === PAGE_EVENTS || this.spent) return { events, start, end: record.offset };
      events.unshift(...this.match(record));
    }
    return { events, start, end: this.view.offset + 1 };
  }

  async back(end: number, floor: number): Promise<EventPage> {
    const events: EventRow[] = [];
    let start = end;
    for (let width = WINDOW.first; start > floor && events.length < PAGE_EVENTS;) {
      // A chain may have no events at all in a long stretch, so offsets count too.
      if (this.spent || end - start >= SEARCH.offsets) break;
      const { bytes } = this;
      const from = Math.max(floor, start - width);
      const found: EventRow[] = [];
      for await (const record of this.records(from)) {
        if (record.offset >= start) break;
        found.push(...this.match(record));
      }
      events.push(...found.reverse());
      start = from;
      if (this.bytes - bytes < WINDOW.growBelowBytes) width = Math.min(2 * width, WINDOW.largest);
    }
    return { events: events.slice(0, PAGE_EVENTS), start: events[PAGE_EVENTS - 1]?.offset ?? start, end };
  }

  private get spent(): boolean {
    return this.events >= SEARCH.events || this.bytes >= SEARCH.bytes;
  }

  private records(start: number): AsyncIterable<JournalRecord> {
    const { chain } = this.filter;
    return chain === undefined ? this.view.scanAll(start - 1) : this.view.scanStream(chain, start - 1);
  }

  private match(record: JournalRecord): EventRow[] {
    this.events++;
    this.bytes += record.payload.length;
    const entry = this.catalog.decode(record);
    const { actor = entry.actor, type = entry.event.type } = this.filter;
    return actor === entry.actor && type === entry.event.type ? [rowOf(entry, record)] : [];
  }
}
