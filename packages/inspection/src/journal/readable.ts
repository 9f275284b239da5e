import { eventKey, readNumber, type JournalRecord } from '@pawl/journal';
import type { Missing } from '@pawl/protocol';
import type { OffsetRange, View } from '@pawl/runtime';
import { missingFor, type NodeAt } from '../reading';

/** An archive file that cannot be read. */
export interface Gap extends Missing, OffsetRange {
  readonly stream: string;
}

type Scan = AsyncGenerator<JournalRecord, void>;

/** Reads the journal around the archive files that are away, and notes those. A replay would stop at the first. */
export class ReadableJournal {
  private readonly found = new Map<string, Gap>();
  private readonly view: View;

  constructor(private readonly at: Pick<NodeAt, 'node' | 'view'>) {
    this.view = at.view;
  }

  /** A gap is noted before any later record of its stream is yielded. */
  get gaps(): Gap[] {
    return [...this.found.values()];
  }

  /** The records from `start` up to, and without, `end`, in order: of one stream, or else of all. */
  async *records(start: number, end: number, only?: string): Scan {
    const scans = [...this.view.streams]
      .filter(([stream, { lastOffset }]) => lastOffset >= start && stream === (only ?? stream))
      .map(([stream]) => this.ofStream(stream, start, end));
    const upcoming: { readonly record: JournalRecord; readonly scan: Scan }[] = [];
    async function advance(scan: Scan): Promise<void> {
      const { done, value: record } = await scan.next();
      if (done || record.offset >= end) return;
      // The next in order is last.
      const place = upcoming.findLastIndex((each) => each.record.offset > record.offset) + 1;
      upcoming.splice(place, 0, { record, scan });
    }
    try {
      for (const scan of scans) await advance(scan);
      for (let next; (next = upcoming.pop());) {
        yield next.record;
        await advance(next.scan);
      }
    } finally {
      for (const scan of scans) await scan.return();
    }
  }

  private async *ofStream(stream: string, start: number, end: number): Scan {
    const { view } = this;
    for await (const segment of view.segments(stream, start - 1)) {
      const { first, last } = segment;
      if (first >= end) return;
      try {
        yield* view.archive.scan(stream, segment, start - 1);
      } catch (error) {
        this.found.set(`${stream}/${first}`, { ...missingFor(error, this.at.node), stream, first, last });
      }
      start = last + 1;
    }
    if (start >= end) return;
    const range = { start: eventKey(stream, start), end: eventKey(stream, end) };
    for await (const { key, value } of view.scan(range, { readAhead: 8 }))
      yield { offset: readNumber(key), stream, payload: value };
  }
}
