import type { EventLog, States, View } from '@pawl/runtime';

type Use<T> = (view: View, states: States) => Promise<T>;

/** A round changes the tree in place. Until its root is logged, proofs are read from a view of the store before it. */
export class HeldViews {
  private readonly byChain = new Map<string, <T>(use: Use<T>) => Promise<T>>();

  constructor(private readonly log: EventLog) {}

  /** Keeps the durable view as it is now, until the signal aborts and its readers have finished. */
  hold(chain: string, signal: AbortSignal): Promise<void> {
    return this.log.read(async (view, states) => {
      const reads = new Set<Promise<unknown>>();
      this.byChain.set(chain, (use) => {
        const reading = use(view, states);
        reads.add(reading);
        return reading.finally(() => reads.delete(reading));
      });
      await new Promise<void>((resolve) =>
        signal.addEventListener('abort', () => (this.byChain.delete(chain), resolve())),
      );
      await Promise.allSettled(reads);
    });
  }

  /** Null if no view of this chain is held. */
  read<T>(chain: string, use: Use<T>): Promise<T> | null {
    const lend = this.byChain.get(chain);
    // Through the log, which stops the node at damage.
    return lend ? this.log.read(() => lend(use)) : null;
  }
}
