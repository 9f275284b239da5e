import { DELETED, type AppStorage, type SpanScan, type StateWrite, type StoredPage } from '@pawl/actors';
import { withWrites } from './key-order';

/** App state in a map, for tests. */
export class MemoryStorage implements AppStorage {
  private readonly entries = new Map<string, string>();

  constructor(
    readonly readLog: AppStorage['readLog'],
    readonly searchDueLog: AppStorage['searchDueLog'] = async () => 'not_yet',
  ) {}

  apply(writes: Iterable<StateWrite>): void {
    for (const [key, json] of writes) {
      if (json === DELETED) this.entries.delete(key);
      else this.entries.set(key, json);
    }
  }

  async getMany(keys: readonly string[]): Promise<string[]> {
    return keys.map((key) => this.entries.get(key) ?? DELETED);
  }

  async scan(scan: SpanScan): Promise<StoredPage> {
    const all = withWrites([], [this.entries], scan, scan.reverse);
    return { entries: all.slice(0, scan.limit), more: all.length > scan.limit };
  }
}
