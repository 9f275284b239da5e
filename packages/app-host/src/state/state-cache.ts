import { DELETED, type KeySpan, type StateWrite } from '@pawl/actors';
import { KeyPages } from './key-pages';

/** A map entry, a place in a page, and the headers of two strings. */
const ENTRY_OVERHEAD_BYTES = 112;
/** More than a page takes, so that there are never very many. */
const PAGE_OVERHEAD_BYTES = 1024;

/**
 * As much of the present state as fits. It holds whole spans of keys, which answer `list` and prove a key absent,
 * and loose keys outside those spans, which answer only `get`. Its owner must tell it of every write.
 */
export class StateCache {
  /** The value of each key in `pages`. */
  private readonly paged = new Map<string, string>();
  /** The oldest is first. A value here may be `DELETED`. */
  private readonly loose = new Map<string, string>();
  /** Time is counted in the bytes that have been added, so that a simulation repeats exactly. */
  private readonly pages = new KeyPages(() => this.addedBytes);
  /** One lasting iterator: a new one would walk over every hole that eviction has left. */
  private oldestLoose: Iterator<[string, string], undefined> | null = null;
  private addedBytes = 0;
  private pagedBytes = 0;
  private looseBytes = 0;

  constructor(private readonly maxBytes: number) {}

  get bytes(): number {
    return this.pagedBytes + this.looseBytes + this.pages.count * PAGE_OVERHEAD_BYTES;
  }

  hasRoomFor(entries: readonly StateWrite[]): boolean {
    return entries.reduce((sum, [key, json]) => sum + bytesOf(key, json), this.bytes) <= this.maxBytes;
  }

  /** Undefined if only storage knows. */
  get(key: string): string | undefined {
    return this.paged.get(key) ?? this.loose.get(key) ?? (this.pages.covers(key) ? DELETED : undefined);
  }

  set(key: string, json: string): void {
    const before = this.paged.get(key);
    if (before === undefined) this.setUnpaged(key, json);
    else if (json === DELETED) {
      this.pages.remove(key);
      this.unpage(key);
    } else {
      this.paged.set(key, detached(json));
      this.pagedBytes += 2 * (json.length - before.length);
    }
    this.evict();
  }

  /** Takes a key's present value, unless it is known. False if it was. Both strings must be detached. */
  learn(key: string, json: string): boolean {
    if (this.pages.covers(key) || this.loose.has(key)) return false;
    this.addLoose(key, json);
    this.evict();
    return true;
  }

  /** Takes all the entries of a span, in ascending order. */
  fill(span: KeySpan, entries: readonly StateWrite[]): void {
    for (const [key, json] of entries) if (!this.paged.has(key)) this.page(key, json);
    this.pages.cover(
      { start: detached(span.start), end: detached(span.end) },
      entries.map(([key]) => key),
    );
    this.addedBytes += PAGE_OVERHEAD_BYTES;
    this.evict();
  }

  /** Adds entries from one end of a span to `found`, until that has `count`. Gives the part that only storage knows. */
  collect(span: KeySpan, reverse: boolean, found: StateWrite[], count: number): KeySpan {
    return this.pages.walk(span, reverse, (key) => found.push([key, this.paged.get(key) as string]) < count);
  }

  private setUnpaged(key: string, json: string): void {
    const before = this.loose.get(key);
    // A loose key that exists lies outside all pages, which spares the search.
    const mayBeCovered = before === undefined || before === DELETED;
    if (mayBeCovered && this.pages.covers(key)) {
      if (json === DELETED) return;
      const own = detached(key);
      this.pages.add(own);
      this.page(own, detached(json));
    } else if (before === undefined) this.addLoose(detached(key), detached(json));
    else {
      this.loose.set(key, detached(json));
      this.looseBytes += 2 * (json.length - before.length);
    }
  }

  private addLoose(key: string, json: string): void {
    this.loose.set(key, json);
    this.looseBytes += bytesOf(key, json);
    this.addedBytes += bytesOf(key, json);
  }

  private page(key: string, json: string): void {
    this.dropLoose(key);
    this.paged.set(key, json);
    this.pagedBytes += bytesOf(key, json);
    this.addedBytes += bytesOf(key, json);
  }

  private unpage(key: string): void {
    this.pagedBytes -= bytesOf(key, this.paged.get(key) as string);
    this.paged.delete(key);
  }

  private dropLoose(key: string): void {
    const json = this.loose.get(key);
    if (json === undefined) return;
    this.loose.delete(key);
    this.looseBytes -= bytesOf(key, json);
  }

  /** The older of the least recently listed page and the oldest loose key leaves first. */
  private evict(): void {
    while (this.bytes > this.maxBytes) {
      const page = this.pages.leastRecent();
      // All that has been added loose since the oldest loose key is still here, and so tells its age.
      if (page && this.addedBytes - page.usedAt >= this.looseBytes) {
        this.pages.drop(page);
        for (const key of page.keys) this.unpage(key);
      } else {
        const entry = (this.oldestLoose ??= this.loose.entries()).next().value;
        if (!entry) throw new Error('The state cache has miscounted its bytes');
        this.dropLoose(entry[0]);
      }
    }
  }
}

function bytesOf(key: string, json: string): number {
  return ENTRY_OVERHEAD_BYTES + 2 * (key.length + json.length);
}

/** V8 keeps a string of 13 characters or more as a view of others, such as a whole body. A copy lets those go. */
export function detached(text: string): string {
  return text.length < 13 ? text : Buffer.from(text).toString();
}
