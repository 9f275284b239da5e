import type { EventLog } from '@pawl/runtime';
import { LRUCache } from 'lru-cache';
import { emptyAfter, join, summaryOf, type Summary } from './summary';

const SUMMARY_BYTES = 1024 * 1024;
/** For all streams together. A pruner that is further behind than this reads its events. */
const MAX_SUMMARIES = 4096;

/** Sums up events as they become durable, so that a pruner need not read a whole segment just to plan it. */
export class RecentSummaries {
  /** By the offset of the event that each follows in its stream. */
  private readonly whole = new LRUCache<number, Summary>({ max: MAX_SUMMARIES });
  private readonly growing = new Map<string, { readonly after: number; summary: Summary }>();

  constructor(log: EventLog) {
    log.subscribe((entry, bytes) => {
      const growing = this.growing.get(entry.stream);
      if (growing) {
        growing.summary = join(growing.summary, summaryOf(entry, bytes));
        if (growing.summary.bytes < SUMMARY_BYTES) return;
        this.whole.set(growing.after, growing.summary);
      }
      this.growing.set(entry.stream, { after: entry.offset, summary: emptyAfter(entry.offset) });
    });
  }

  /** The next events of the stream that has an event at this offset. */
  after(offset: number): Summary | undefined {
    return this.whole.peek(offset);
  }
}
