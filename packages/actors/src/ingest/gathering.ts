import { frameCount, type Frames } from '@pawl/protocol';
import type { Clock, EventLog } from '@pawl/runtime';

/** A request with fewer transactions costs less than the step, the event and the rows of its proposal. */
const SMALL_REQUEST_TXS = 16;

/**
 * Lets small requests that arrive together share one proposal. The first is held in screening for the rest of this pass
 * of the event loop, and the others queue up behind it. That happens only while a commit is in flight, which they would
 * wait for anyway.
 */
export class Gathering {
  private ending: Promise<void> | null = null;

  constructor(
    private readonly journal: Pick<EventLog['journal'], 'high' | 'low'>,
    private readonly clock: Clock,
  ) {}

  /** Whether this request is the one that is held. */
  begins(frames: Frames): boolean {
    const { journal, clock } = this;
    if (this.ending || journal.high === journal.low || frameCount(frames) >= SMALL_REQUEST_TXS) return false;
    const passEnded = new Promise<void>((resolve) => (clock.defer ?? queueMicrotask)(resolve));
    this.ending = passEnded.then(() => void (this.ending = null));
    return true;
  }

  /** Null unless requests are gathering. */
  ended(): Promise<void> | null {
    return this.ending;
  }
}
