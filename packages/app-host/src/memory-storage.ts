import { DELETED, type AppStorage, type StateRange, type StateWrite, type StoredPage } from '@pawl/actors';
import { inListingOrder, isInRange } from './key-order';

/** App state in a map, for tests. */
export class MemoryStorage implements AppStorage {
  private readonly entries = new Map<string, string>();

  constructor(readonly readLog: AppStorage['readLog']) {}

  apply(writes: Iterable<StateWrite>): void {
    for (const [key, json] of writes) {
      if (json === DELETED) this.entries.delete(key);
      else this.entries.set(key, json);
    }
  }

  async get(key: string): Promise<string> {
    return this.entries.get(key) ?? DELETED;
  }

  async list(range: StateRange): Promise<StoredPage> {
    const all = [...this.entries].filter(([key]) => isInRange(key, range)).sort(inListingOrder(range));
    return { entries: all.slice(0, range.limit), more: all.length > range.limit };
  }
}
