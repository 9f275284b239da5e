import { DELETED, type AppStorage, type StoredPage } from '@pawl/actors';

/** A map entry and the headers of two strings. */
const ENTRY_OVERHEAD_BYTES = 112;
const WARM_PAGE_KEYS = 2000;

/**
 * The newest JSON of as many keys as fit; the oldest entry leaves first.
 *
 * Until something has left, the cache holds every write since it was made. So a page of storage of any age
 * can fill its gaps, and after the last page a key that is not here does not exist.
 */
export class StateCache {
  private readonly entries = new Map<string, string>();
  private oldest: Iterator<[string, string], undefined> | null = null;
  private usedBytes = 0;
  private coverage: 'warming' | 'everything' | 'some' = 'warming';

  constructor(private readonly maxBytes: number) {}

  get bytes(): number {
    return this.usedBytes;
  }

  /** Undefined if only storage knows. */
  get(key: string): string | undefined {
    return this.entries.get(key) ?? (this.coverage === 'everything' ? DELETED : undefined);
  }

  set(key: string, json: string): void {
    const before = this.entries.get(key);
    if (before !== undefined) this.usedBytes -= bytesOf(key, before);
    if (json === DELETED && this.coverage === 'everything') this.entries.delete(key);
    else this.store(before === undefined ? detached(key) : key, detached(json));
  }

  /** Loads storage a page at a time, until it is all here or the cache is nearly full. */
  async warm(storage: AppStorage, pause?: () => Promise<void>): Promise<void> {
    let after: string | null = null;
    while (this.coverage === 'warming') {
      const page: StoredPage | null = await storage
        .list({ prefix: '', after, limit: WARM_PAGE_KEYS, reverse: false })
        // A transaction that needs what cannot be read will report it.
        .catch(() => null);
      if (page) this.fill(page);
      else this.stopWarming();
      after = page?.entries.at(-1)?.[0] ?? null;
      await pause?.();
    }
  }

  stopWarming(): void {
    if (this.coverage === 'warming') this.coverage = 'some';
  }

  private fill({ entries, more }: StoredPage): void {
    for (const [key, json] of entries) {
      if (this.usedBytes + bytesOf(key, json) > this.maxBytes) this.stopWarming();
      if (this.coverage !== 'warming') return;
      if (!this.entries.has(key)) this.store(key, json);
    }
    if (!more && this.coverage === 'warming') this.coverage = 'everything';
  }

  private store(key: string, json: string): void {
    this.entries.set(key, json);
    this.usedBytes += bytesOf(key, json);
    while (this.usedBytes > this.maxBytes) {
      // One lasting iterator: a new one would walk over every hole that eviction has left.
      const entry = (this.oldest ??= this.entries.entries()).next().value;
      if (!entry) throw new Error('The state cache has miscounted its bytes');
      this.entries.delete(entry[0]);
      this.usedBytes -= bytesOf(...entry);
      this.coverage = 'some';
    }
  }
}

function bytesOf(key: string, json: string): number {
  return ENTRY_OVERHEAD_BYTES + 2 * (key.length + json.length);
}

/** V8 keeps a string of 13 characters or more as a view of others, such as a whole body. A copy lets those go. */
function detached(text: string): string {
  return text.length < 13 ? text : Buffer.from(text).toString();
}
