import type { EventLog } from '@pawl/runtime';
import { LRUCache } from 'lru-cache';
import { emptyAfter, join, stretchOf, type Stretch } from './stretch';

const STRETCH_BYTES = 1024 * 1024;
/** For all streams together. A pruner that is further behind than this reads its events. */
const MAX_STRETCHES = 4096;

/** Sums up events as they become durable, so that a pruner need not read a whole segment just to plan it. */
export class RecentStretches {
  /** By the offset of the event that each follows in its stream. */
  private readonly whole = new LRUCache<number, Stretch>({ max: MAX_STRETCHES });
  private readonly growing = new Map<string, { readonly after: number; stretch: Stretch }>();

  constructor(log: EventLog) {
    log.subscribe((entry, bytes) => {
      const growing = this.growing.get(entry.stream);
      if (growing) {
        growing.stretch = join(growing.stretch, stretchOf(entry, bytes));
        if (growing.stretch.bytes < STRETCH_BYTES) return;
        this.whole.set(growing.after, growing.stretch);
      }
      this.growing.set(entry.stream, { after: entry.offset, stretch: emptyAfter(entry.offset) });
    });
  }

  /** The next events of the stream that has an event at this offset. */
  after(offset: number): Stretch | undefined {
    return this.whole.peek(offset);
  }
}
