import { snapshotAtOrBelow, type Catalog, type States, type View } from '@pawl/runtime';
import { LRUCache } from 'lru-cache';

const MAX_KEPT = 256;
const EVERY_EVENTS = 32;

/** States that earlier replays passed through, so that a small step in time does not start from a snapshot again. */
export class ReplayCache {
  private readonly kept = new LRUCache<number, States>({ max: MAX_KEPT });

  constructor(private readonly catalog: Catalog) {}

  /** The latest states at or below `offset` that need no replay. */
  async atOrBelow(view: View, offset: number): Promise<States> {
    const snapshot = await snapshotAtOrBelow(view, this.catalog, offset);
    const nearest = Math.max(snapshot.offset, ...[...this.kept.keys()].filter((each) => each <= offset));
    return this.kept.get(nearest) ?? snapshot;
  }

  passed(states: States): void {
    if (states.offset % EVERY_EVENTS === 0) this.kept.set(states.offset, states);
  }
}
