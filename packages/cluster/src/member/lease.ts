import type { Clock } from '@pawl/runtime';
import { WHOLE_LEASE, type SharedStore } from '../log/store';
import { sleep } from './sleep';

const RENEWALS_PER_LIFE = 5;

/**
 * A lease, renewed for as long as that works. Its clock only tells the node when to give up: what keeps a
 * leader that is too late from writing is the store's check of each transaction.
 */
export class Lease {
  private readonly ending = new AbortController();
  private renewedAt = -Infinity;
  private expiry: unknown = null;

  private constructor(
    private readonly store: SharedStore,
    private readonly clock: Clock,
    readonly id: string,
    private readonly lifeMs: number,
  ) {}

  static async take(store: SharedStore, clock: Clock, seconds: number, signal: AbortSignal): Promise<Lease> {
    const asked = clock.monotonic();
    const lease = new Lease(store, clock, await store.grant(seconds, { signal }), seconds * 1000);
    lease.extend(asked);
    void lease.keepAlive();
    return lease;
  }

  /** Aborts, with an error that says why, once the lease may be over. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  /** Stops renewing it. Revoking it, so that others need not wait, is left to the caller. */
  end(reason: string): void {
    if (this.expiry !== null) this.clock.clearTimeout(this.expiry);
    this.ending.abort(new Error(reason));
  }

  private extend(from: number): void {
    if (this.ended.aborted || from < this.renewedAt) return;
    this.renewedAt = from;
    if (this.expiry !== null) this.clock.clearTimeout(this.expiry);
    const leftMs = from + this.lifeMs - this.clock.monotonic();
    this.expiry = this.clock.setTimeout(() => this.end('its lease could not be renewed in time'), leftMs);
  }

  /** No renewal waits for the one before, so a slow answer still counts and a lost one holds nothing up. */
  private async keepAlive(): Promise<void> {
    const signal = this.ended;
    while (!signal.aborted) {
      await sleep(this.clock, this.lifeMs / RENEWALS_PER_LIFE, signal);
      const asked = this.clock.monotonic();
      this.store.renew(this.id, { signal, patience: WHOLE_LEASE }).then(
        (alive) => (alive ? this.extend(asked) : this.end('its lease has ended')),
        () => undefined, // The next one may get through.
      );
    }
  }
}
