import type { Clock } from '@pawl/runtime';
import { sleep } from './sleep';

/** Waits are timed in ticks and not by the clock, so a process that was frozen does not blame its disk. */
const TICKS_PER_LEASE = 4;

/** Knows how long a member's oldest call to its disk has gone unanswered. A call that hangs gives no error to notice. */
export class DiskWatch {
  /** Oldest first. */
  private readonly waits = new Set<{ readonly since: number }>();
  private ticks = 0;

  constructor(
    private readonly clock: Clock,
    private readonly leaseSeconds: number,
  ) {}

  /** How many whole leases' time the oldest wait has lasted. */
  get leasesWaited(): number {
    const [oldest] = this.waits;
    return oldest ? Math.floor(Math.max(0, this.ticks - oldest.since - 1) / TICKS_PER_LEASE) : 0;
  }

  /** Null unless a wait has lasted as long as a lease. */
  get trouble(): string | null {
    return this.leasesWaited === 0
      ? null
      : `this node's disk has not answered for over ${this.leaseSeconds} s. The node goes on when it does`;
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    const wait = { since: this.ticks };
    this.waits.add(wait);
    try {
      return await work();
    } finally {
      this.waits.delete(wait);
    }
  }

  /** Calls `onTick` several times a lease, until the signal aborts. */
  async run(onTick: () => void, signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(this.clock, (this.leaseSeconds * 1000) / TICKS_PER_LEASE, signal);
      if (signal.aborted) return;
      this.ticks++;
      onTick();
    }
  }
}
