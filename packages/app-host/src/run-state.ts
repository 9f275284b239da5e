import { DELETED, type AppStorage, type StateRange, type StateWrite } from '@pawl/actors';
import { inListingOrder, isInRange } from './key-order';
import type { StateCache } from './state-cache';

/** State as a run sees it: its own writes, which storage does not have yet, over the cache, over storage. */
export class RunState {
  private readonly written = new Map<string, string>();

  constructor(
    readonly cache: StateCache,
    readonly storage: AppStorage,
  ) {}

  /** Undefined if only storage knows. */
  peek(key: string): string | undefined {
    return this.written.get(key) ?? this.cache.get(key);
  }

  apply(writes: Iterable<StateWrite>): void {
    for (const [key, json] of writes) {
      this.written.set(key, json);
      this.cache.set(key, json);
    }
  }

  async list(range: StateRange, txWrites: Iterable<StateWrite>): Promise<StateWrite[]> {
    const merged = new Map<string, string>();
    for (const writes of [this.written, txWrites])
      for (const [key, json] of writes) if (isInRange(key, range)) merged.set(key, json);

    // Each deletion may hide one stored entry.
    let wanted = range.limit + [...merged.values()].filter((json) => json === DELETED).length;
    for (let { after } = range, more = true; more && wanted > 0;) {
      const page = await this.storage.list({ ...range, after, limit: wanted });
      for (const [key, json] of page.entries) if (!merged.has(key)) merged.set(key, json);
      wanted -= page.entries.length;
      after = page.entries.at(-1)?.[0] ?? after;
      more = page.more;
    }
    return [...merged]
      .filter(([, json]) => json !== DELETED)
      .sort(inListingOrder(range))
      .slice(0, range.limit);
  }
}
