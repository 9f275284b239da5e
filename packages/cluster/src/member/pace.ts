import type { Clock } from '@pawl/runtime';
import type { Position } from '../log/shared-state';

/** A call to etcd costs as much as applying a thousand transactions, so a heavy flow is read in larger steps. */
const HEAVY_FLOW = { bytes: 128 * 1024, restMs: 200 };
/** Reading each of many small commits at once would cost etcd more than the leader's writes do. */
const STEADY_FLOW = { reads: 3, gapMs: 100, restMs: 50 };

/** Decides how long a follower rests between its reads of the shared log. */
export class Pace {
  /** Zero if the next commit is to be read at once. */
  restMs = 0;
  private last: { readonly head: Position; readonly at: number } | null = null;
  /** How many reads in a row have found new commits, each soon after the read before. */
  private quickReads = 0;

  constructor(private readonly clock: Pick<Clock, 'monotonic'>) {}

  /** Takes the head that a read has just found. */
  see(head: Position): void {
    const at = this.clock.monotonic();
    const last = this.last ?? { head, at };
    const newBytes = head.bytes - last.head.bytes;
    this.quickReads = newBytes > 0 && at - last.at <= STEADY_FLOW.gapMs ? this.quickReads + 1 : 0;
    this.last = { head, at };
    if (newBytes >= HEAVY_FLOW.bytes) this.restMs = HEAVY_FLOW.restMs;
    else this.restMs = this.quickReads >= STEADY_FLOW.reads ? STEADY_FLOW.restMs : 0;
  }
}
