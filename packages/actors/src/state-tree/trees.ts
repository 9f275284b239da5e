import type { EventLog, States, View } from '@pawl/runtime';
import { CachedTree, type TreeLimits, type TreeVersion } from '@pawl/state-tree';

/** A tree, and the journal at the same instant. */
export interface TreeMoment {
  readonly tree: TreeVersion;
  readonly view: View;
  readonly states: States;
}

type Lend = <T>(use: (moment: TreeMoment) => Promise<T>) => Promise<T>;

/**
 * A node's state trees. Only the state-tree actors change them, and proofs read them. They outlast those actors, so a
 * follower that takes the lead goes on where it was.
 */
export class StateTrees {
  private readonly trees = new Map<string, CachedTree>();
  private readonly held = new Map<string, Lend>();

  constructor(
    private readonly log: EventLog,
    private readonly limits: TreeLimits,
  ) {}

  of(chain: string): CachedTree {
    const tree = this.trees.get(chain) ?? new CachedTree(this.log.journal, chain, this.limits);
    this.trees.set(chain, tree);
    return tree;
  }

  read<T>(chain: string, use: (moment: TreeMoment) => Promise<T>): Promise<T> {
    return this.log.read((view, states) => use({ tree: this.of(chain).versionIn(view), view, states }));
  }

  /** A round changes the tree. This keeps it readable as it is now, until the signal aborts and its readers have finished. */
  hold(chain: string, signal: AbortSignal): Promise<void> {
    return this.read(chain, async (moment) => {
      const reads = new Set<Promise<unknown>>();
      this.held.set(chain, (use) => {
        const reading = use(moment);
        reads.add(reading);
        return reading.finally(() => reads.delete(reading));
      });
      await new Promise<void>((resolve) =>
        signal.addEventListener('abort', () => {
          this.held.delete(chain);
          resolve();
        }),
      );
      await Promise.allSettled(reads);
    });
  }

  /** Null if nothing is held. */
  readHeld<T>(chain: string, use: (moment: TreeMoment) => Promise<T>): Promise<T> | null {
    const lend = this.held.get(chain);
    // Through the log, which stops the node at damage.
    return lend ? this.log.read(() => lend(use)) : null;
  }
}
