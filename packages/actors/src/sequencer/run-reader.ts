import type { EventLog } from '@pawl/runtime';
import { LRUCache } from 'lru-cache';
import type { SegmentArchived } from '../pruner/events';
import type { TxsSequenced } from './events';
import { sequencer } from './model';
import { locateRuns } from './projection';
import { SequencedRun, type SequencedTxs } from './sequenced-run';

const TAIL_BYTES = 16 * 1024 * 1024;
/** Roughly what a cached event holds besides its ids and bodies. */
const EVENT_OVERHEAD_BYTES = 1024;
const PAGE = { bytes: 2 * 1024 * 1024, runs: 1000 };

/** Under a steady flow of small commits, waking each reader for each would cost more than the commits. */
export const READER_REST_MS = 10;

/** The one way to read sequenced transactions back: from a bounded cache of the newest, else from the journal. */
export class RunReader {
  /** By chain and the index at which the event starts. */
  private readonly tail = new LRUCache<string, TxsSequenced>({
    maxSize: TAIL_BYTES,
    sizeCalculation: ({ ids, bodies }) => ids.length + bodies.length + EVENT_OVERHEAD_BYTES,
  });

  constructor(private readonly log: EventLog) {
    log.subscribe(({ stream, event }) => {
      if (event.type === 'SegmentArchived') this.forget(stream, (event as SegmentArchived).archivedTo);
      if (event.type !== 'TxsSequenced') return;
      const sequenced = event as TxsSequenced;
      this.tail.set(`${stream}/${sequenced.start}`, sequenced);
    });
  }

  of(chain: string): SequencedTxs {
    return {
      size: () => this.log.durable.of(sequencer, chain).size,
      runs: (start, end) => this.runs(chain, start, end),
    };
  }

  /** So that what is archived answers alike, whether or not it is recent. */
  private forget(chain: string, archivedTo: number): void {
    for (const [key, { start }] of [...this.tail.entries()])
      if (start < archivedTo && key === `${chain}/${start}`) this.tail.delete(key);
  }

  private async *runs(chain: string, start: number, end: number): AsyncGenerator<SequencedRun, void> {
    for (let next = start; next < end;) {
      const cached = this.tail.peek(`${chain}/${next}`);
      for (const event of cached ? [cached] : await this.readPage(chain, next, end)) {
        yield new SequencedRun(event).slice(next, end);
        next = event.end;
      }
    }
  }

  /** The events from the one that holds `start`, up to a page or to where the cache takes over. */
  private readPage(chain: string, start: number, end: number): Promise<TxsSequenced[]> {
    return this.log.read(async (view) => {
      const offsets: number[] = [];
      let bytes = 0;
      for await (const run of locateRuns(view, chain, start, end)) {
        const cached = this.tail.peek(`${chain}/${run.start}`);
        if (cached && offsets.length === 0) return [cached];
        if (cached) break;
        offsets.push(run.offset);
        bytes += run.bytes;
        if (bytes >= PAGE.bytes || offsets.length >= PAGE.runs) break;
      }
      return this.log.catalog.events<TxsSequenced>(view, chain, offsets);
    });
  }
}
