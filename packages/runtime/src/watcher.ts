import type { Clock } from './clock';
import type { EventLog } from './event-log';
import type { States } from './states';

interface Waiter {
  readonly holds: (states: States) => boolean;
  readonly finish: (held: boolean) => void;
}

/** Lets callers wait for a chain's durable state to come to something. */
export class Watcher {
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly changed = new Set<string>();
  private released = false;

  constructor(
    private readonly log: EventLog,
    private readonly clock: Clock,
  ) {
    log.subscribe(({ stream }) => {
      if (!this.waiters.get(stream)?.size) return;
      // Once a commit, however many events it holds.
      if (this.changed.size === 0) log.journal.onDurable(log.journal.low, () => this.wake());
      this.changed.add(stream);
    });
    log.journal.onFailure(() => this.releaseAll());
  }

  /** False if the wait ended first: by its timeout, by its signal, or because the node is stopping. */
  until(
    chain: string,
    holds: (states: States) => boolean,
    { timeoutMs, signal }: { readonly timeoutMs?: number; readonly signal?: AbortSignal } = {},
  ): Promise<boolean> {
    if (holds(this.log.durable)) return Promise.resolve(true);
    if (this.released || signal?.aborted) return Promise.resolve(false);
    const waiters = this.waiters.get(chain) ?? new Set();
    this.waiters.set(chain, waiters);
    return new Promise((resolve) => {
      const giveUp = (): void => waiter.finish(false);
      const timer = timeoutMs === undefined ? null : this.clock.setTimeout(giveUp, timeoutMs);
      const waiter: Waiter = {
        holds,
        finish: (held) => {
          waiters.delete(waiter);
          signal?.removeEventListener('abort', giveUp);
          if (timer !== null) this.clock.clearTimeout(timer);
          resolve(held);
        },
      };
      waiters.add(waiter);
      signal?.addEventListener('abort', giveUp);
    });
  }

  /** Ends every wait, now and from now on. */
  releaseAll(): void {
    this.released = true;
    for (const waiters of this.waiters.values()) {
      for (const waiter of waiters) waiter.finish(waiter.holds(this.log.durable));
    }
  }

  private wake(): void {
    const states = this.log.durable;
    for (const chain of this.changed) {
      for (const waiter of this.waiters.get(chain) ?? []) if (waiter.holds(states)) waiter.finish(true);
    }
    this.changed.clear();
  }
}
