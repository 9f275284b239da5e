import type { JournalRecord } from '@pawl/journal';
import type { EventFilter, EventPage, EventQuery, EventRow } from '@pawl/protocol';
import type { NodeAt } from '../reading';
import { rowOf } from './event-text';
import { ReadableJournal } from './readable';

export const PAGE_EVENTS = 50;
/** A page ends after this much reading, however few events matched, and says where. */
export const SEARCH = { events: 5000, offsets: 50_000, bytes: 32 * 1024 * 1024 };
/** The journal is read forwards only, so a page that goes back reads it a window at a time. */
const WINDOW = { first: PAGE_EVENTS, largest: 800, growBelowBytes: 1024 * 1024 };

export function readEventPage(at: NodeAt, query: EventQuery): Promise<EventPage> {
  const { view } = at;
  const search = new Search(at, query);
  const within = (offset: number): number => Math.min(Math.max(offset, 1), view.offset + 1);
  return query.from === undefined
    ? search.back(within(query.before ?? Infinity), within(query.floor ?? 1))
    : search.forward(within(query.from));
}

class Search {
  private events = 0;
  private bytes = 0;
  private readonly journal: ReadableJournal;

  constructor(
    private readonly at: NodeAt,
    private readonly filter: EventFilter,
  ) {
    this.journal = new ReadableJournal(at);
  }

  async forward(start: number): Promise<EventPage> {
    const events: EventRow[] = [];
    const end = this.at.view.offset + 1;
    for await (const record of this.journal.records(start, end, this.filter.chain)) {
      if (events.length === PAGE_EVENTS || this.spent) return this.page(events, start, record.offset);
      events.unshift(...this.match(record));
    }
    return this.page(events, start, end);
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
      for await (const record of this.journal.records(from, start, this.filter.chain))
        found.push(...this.match(record));
      events.push(...found.reverse());
      start = from;
      if (this.bytes - bytes < WINDOW.growBelowBytes) width = Math.min(2 * width, WINDOW.largest);
    }
    return this.page(events.slice(0, PAGE_EVENTS), events[PAGE_EVENTS - 1]?.offset ?? start, end);
  }

  private page(events: readonly EventRow[], start: number, end: number): EventPage {
    const gaps = this.journal.gaps.filter(({ first, last }) => first < end && last >= start);
    return { events, start, end, gaps };
  }

  private get spent(): boolean {
    return this.events >= SEARCH.events || this.bytes >= SEARCH.bytes;
  }

  private match(record: JournalRecord): EventRow[] {
    this.events++;
    this.bytes += record.payload.length;
    const entry = this.at.node.log.catalog.decode(record);
    const { actor = entry.actor, type = entry.event.type } = this.filter;
    return actor === entry.actor && type === entry.event.type ? [rowOf(entry, record)] : [];
  }
}
