import { frameCount, type Frames } from '@pawl/protocol';
import type { Clock, EventLog } from '@pawl/runtime';

/** For a request with fewer transactions than this, a proposal of its own costs more than its transactions do. */
const SMALL_REQUEST_TXS = 16;

/**
 * Lets small requests that arrive together share one proposal. The first is held in screening for the rest of this pass
 * of the event loop, and the others queue up behind it. That happens only while a commit is in flight, which they would
 * wait for anyway.
 */
export class Coalescing {
  private ending: Promise<void> | null = null;

  constructor(
    private readonly journal: Pick<EventLog['journal'], 'high' | 'low'>,
    private readonly clock: Clock,
  ) {}

  /** Begins to hold requests back if that pays, and then gives true: this request must wait for `ended`. */
  tryHold(frames: Frames): boolean {
    const { journal, clock } = this;
    if (this.ending || journal.high === journal.low || frameCount(frames) >= SMALL_REQUEST_TXS) return false;
    const passEnded = new Promise<void>((resolve) => (clock.defer ?? queueMicrotask)(resolve));
    this.ending = passEnded.then(() => void (this.ending = null));
    return true;
  }

  /** Null unless a request is held. */
  ended(): Promise<void> | null {
    return this.ending;
  }
}
