import {
  replay,
  snapshotAtOrBelow,
  type Catalog,
  type ReplayStep,
  type States,
  type View,
} from '@pawl/runtime';
import { LRUCache } from 'lru-cache';

const MAX_KEPT = 256;
const EVERY_EVENTS = 32;

/** States that earlier replays passed through, so that a small step in time does not start from a snapshot again. */
export class ReplayCache {
  private readonly kept = new LRUCache<number, States>({ max: MAX_KEPT });

  constructor(readonly catalog: Catalog) {}

  /** The latest states at or below `offset` that need no replay. */
  async atOrBelow(view: View, offset: number): Promise<States> {
    const snapshot = await snapshotAtOrBelow(view, this.catalog, offset);
    const nearest = Math.max(snapshot.offset, ...[...this.kept.keys()].filter((each) => each <= offset));
    return this.kept.get(nearest) ?? snapshot;
  }

  async *replay(view: View, from: States): AsyncGenerator<ReplayStep, void> {
    for await (const step of replay(view, this.catalog, from)) {
      if (step.after.offset % EVERY_EVENTS === 0) this.kept.set(step.after.offset, step.after);
      yield step;
    }
  }
}
