import { DELETED, isReservedKey } from '@pawl/actors';
import type { LogLookup, LogRef, SpanScan, StateRange, StateWrite, StoredPage } from '@pawl/actors';
import { ALL_KEYS, isEmpty, isInSpan, spanOf, splitAtPage, withWrites } from './key-order';
import type { Caller, Reads } from './reads';
import { RecentWrites } from './recent-writes';
import { detached, StateCache } from './state-cache';

/** A listing that goes to storage brings at least this many entries, since the next listing may want them. */
const LEAST_SCAN_KEYS = 128;
const WARM_PAGE_KEYS = 2000;

/** Something that storage showed while the run that starts at `asOf` was in hand. */
export type Finding = { readonly asOf: number } & (
  | { readonly keys: readonly string[]; readonly values: readonly string[] }
  | { readonly scan: SpanScan; readonly page: StoredPage }
);

/** The state after all transactions below `index`: a cache, over the writes that storage lacks, over storage. */
export class AppState {
  /** How long `get` and `list` have waited for storage, in all. */
  waitedMs = 0;
  private readonly cache: StateCache;
  private readonly recent: RecentWrites;
  private isWarming = false;

  constructor(
    protected readonly reads: Reads,
    cacheBytes: number,
    public index = 0,
    private readonly now: () => number = () => 0,
  ) {
    this.cache = new StateCache(cacheBytes);
    this.recent = new RecentWrites(index);
  }

  /** Storage must by now hold all earlier runs. */
  beginRun(): void {
    this.recent.beginRun(this.index);
  }

  /** Whether this key is Pawl's own, and so no part of this state. */
  hides(key: string): boolean {
    return this.reads.hidesReserved && isReservedKey(key);
  }

  apply(writes: Iterable<StateWrite>, onHidden?: (key: string, json: string) => void): void {
    for (const [key, json] of writes) {
      if (this.hides(key)) onHidden?.(key, json);
      else {
        this.recent.add(key, json);
        this.cache.set(key, json);
      }
    }
  }

  /** Undefined if only storage knows. */
  peek(key: string): string | undefined {
    return this.cache.get(key) ?? this.recent.get(key);
  }

  async fetch(caller: Caller, key: string): Promise<string> {
    const asOf = this.recent.runStart;
    const json = await this.timed(this.reads.get(caller, key));
    this.learn({ asOf, keys: [detached(key)], values: [json] });
    return json;
  }

  /** `own` is what the caller has written so far. */
  async list(caller: Caller, range: StateRange, own: Iterable<StateWrite>): Promise<readonly StateWrite[]> {
    const { limit, reverse } = range;
    const span = spanOf(range);
    const mine: StateWrite[] = [];
    for (const write of own) if (isInSpan(write[0], span) && !this.hides(write[0])) mine.push(write);
    // Each deletion may hide one entry.
    const count = limit && limit + mine.filter(([, json]) => json === DELETED).length;
    const found: StateWrite[] = [];
    let rest = span;
    const isDone = (): boolean => found.length >= count || isEmpty(rest);
    const takeCached = (): boolean => {
      if (!isDone()) rest = this.cache.collect(rest, reverse, found, count);
      return isDone();
    };
    const takeStored = async (): Promise<void> => {
      // Another listing may have filled the cache while this one waited for its turn.
      if (takeCached()) return;
      const scan = { ...rest, reverse, limit: Math.max(count - found.length, LEAST_SCAN_KEYS) };
      const asOf = this.recent.runStart;
      const page = await this.reads.scan(scan);
      for (const entry of this.learnPage(asOf, scan, page) ?? page.entries) found.push(entry);
      ({ rest } = splitAtPage(scan, page));
    };
    while (!takeCached()) await this.timed(this.reads.inTurn(caller, takeStored));
    return withWrites(found, [mine], span, reverse).slice(0, limit);
  }

  readLog(caller: Caller, ref: LogRef): Promise<LogLookup> {
    return this.reads.inTurn(caller, () => this.reads.storage.readLog(ref, this.index));
  }

  /** Caches what it can of a finding, and gives the number of reads that this may spare. */
  learn(finding: Finding): number {
    if ('scan' in finding) {
      const { asOf, scan, page } = finding;
      const first: StateWrite[] = [];
      const wasKnown = isEmpty(this.cache.collect(scan, scan.reverse, first, 1)) || first.length > 0;
      return this.learnPage(asOf, scan, page) && !wasKnown ? 1 : 0;
    }
    const later = this.recent.since(finding.asOf);
    if (!later) return 0;
    let learned = 0;
    for (const [at, key] of finding.keys.entries())
      if (!later.some((writes) => writes.has(key)) && this.cache.learn(key, finding.values[at] as string))
        learned++;
    return learned;
  }

  /** Loads storage a page at a time, until it is all in the cache or the cache is full. */
  async warm(pause?: () => Promise<void>): Promise<void> {
    this.isWarming = true;
    for (let rest = ALL_KEYS; this.isWarming && !isEmpty(rest);) {
      const scan = { ...rest, limit: WARM_PAGE_KEYS, reverse: false };
      const asOf = this.recent.runStart;
      // A transaction that needs what cannot be read will report it.
      const page = await this.reads.scan(scan).catch(() => null);
      if (!page || !this.cache.hasRoomFor(page.entries)) return;
      if (this.learnPage(asOf, scan, page)) ({ rest } = splitAtPage(scan, page));
      await pause?.();
    }
  }

  stopWarming(): void {
    this.isWarming = false;
  }

  /** The page's entries as they are now. Null if it is too old to be brought up to date. */
  private learnPage(asOf: number, scan: SpanScan, page: StoredPage): readonly StateWrite[] | null {
    const later = this.recent.since(asOf);
    if (!later) return null;
    const { read } = splitAtPage(scan, page);
    const entries = withWrites(page.entries, later, read, scan.reverse);
    this.cache.fill(read, scan.reverse ? entries.toReversed() : entries);
    return entries;
  }

  private async timed<T>(reading: Promise<T>): Promise<T> {
    const began = this.now();
    const result = await reading;
    this.waitedMs += this.now() - began;
    return result;
  }
}
