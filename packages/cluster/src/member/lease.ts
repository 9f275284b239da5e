import type { Etcd } from '../adapters/etcd';
import { WHOLE_LEASE } from '../shared-log/store';
import { pause } from './sleep';

const RENEWALS_PER_LIFE = 5;

/**
 * An etcd lease, renewed for as long as that works. Its clock only tells the node when to give up: what keeps a
 * leader that is too late from writing is etcd's check of each transaction.
 */
export class Lease {
  private readonly ending = new AbortController();
  private renewedAt = -Infinity;
  private expiry: NodeJS.Timeout | undefined;

  private constructor(
    private readonly etcd: Etcd,
    readonly id: string,
    private readonly lifeMs: number,
  ) {}

  static async take(etcd: Etcd, seconds: number, signal: AbortSignal): Promise<Lease> {
    const asked = performance.now();
    const lease = new Lease(etcd, await etcd.grant(seconds, { signal }), seconds * 1000);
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
    clearTimeout(this.expiry);
    this.ending.abort(new Error(reason));
  }

  private extend(from: number): void {
    if (this.ended.aborted || from < this.renewedAt) return;
    this.renewedAt = from;
    clearTimeout(this.expiry);
    const leftMs = from + this.lifeMs - performance.now();
    this.expiry = setTimeout(() => this.end('its lease could not be renewed in time'), leftMs);
  }

  /** No renewal waits for the one before, so a slow answer still counts and a lost one holds nothing up. */
  private async keepAlive(): Promise<void> {
    const signal = this.ended;
    while (!signal.aborted) {
      await pause(this.lifeMs / RENEWALS_PER_LIFE, signal);
      const asked = performance.now();
      this.etcd.renew(this.id, { signal, patience: WHOLE_LEASE }).then(
        (alive) => (alive ? this.extend(asked) : this.end('its lease has ended')),
        () => undefined, // The next one may get through.
      );
    }
  }
}
