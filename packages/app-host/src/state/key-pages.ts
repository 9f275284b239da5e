import type { KeySpan } from '@pawl/actors';
import { compareKeys, higherKey, isEmpty, lowerKey, ordersNatively } from './key-order';

/** A page is cut in two at twice this many keys, and two that touch are joined at half as many. */
const PAGE_KEYS = 128;

/** Every key that exists between `start` and `end`, in order. */
export interface Page {
  start: string;
  end: string;
  keys: string[];
  /** When it was last used, on its owner's clock. */
  usedAt: number;
}

/**
 * The spans in which every key is known. A deleted key leaves no trace, and pages that run empty are joined, so a
 * listing costs the same however much has been deleted in its way.
 */
export class KeyPages {
  /** In the order of their keys. They may touch, and never overlap. */
  private readonly pages: Page[] = [];
  /** The same pages, with the least recently used first. */
  private readonly byUse = new Set<Page>();

  constructor(private readonly now: () => number) {}

  get count(): number {
    return this.pages.length;
  }

  covers(key: string): boolean {
    // The cache fills from the lowest key up, so most keys that it lacks lie beyond its last page.
    return compareKeys(key, this.pages.at(-1)?.end ?? '') < 0 && this.holding(key) >= 0;
  }

  /** Adds a key that is covered, and not there yet. */
  add(key: string): void {
    const at = this.holding(key);
    const page = this.pages[at] as Page;
    page.keys.splice(countBelow(page.keys, key), 0, key);
    if (page.keys.length < 2 * PAGE_KEYS) return;
    const keys = page.keys.splice(PAGE_KEYS);
    const start = keys[0] as string;
    this.insert(at + 1, { start, end: page.end }, keys);
    page.end = start;
  }

  /** Removes a key that is there. */
  remove(key: string): void {
    const at = this.holding(key);
    const { keys } = this.pages[at] as Page;
    keys.splice(countBelow(keys, key), 1);
    this.joinAround(at);
  }

  /** Covers a span, given all its keys in order. Where pages cover it already, they stay as they are. */
  cover(span: KeySpan, keys: readonly string[]): void {
    for (let { start } = span; compareKeys(start, span.end) < 0;) {
      const at = this.firstEndingAfter(start);
      const next = this.pages[at];
      if (next && compareKeys(next.start, start) <= 0) {
        start = next.end;
        continue;
      }
      const gapEnd = next ? lowerKey(next.start, span.end) : span.end;
      const from = countBelow(keys, start);
      const end = lowerKey(keys[from + PAGE_KEYS] ?? gapEnd, gapEnd);
      this.insert(at, { start, end }, keys.slice(from, countBelow(keys, end)));
      this.joinAround(at);
      start = end;
    }
  }

  /**
   * Gives a span's keys to `take`, from one end, until it answers false or the pages have a gap. The result is
   * what is left of the span after the last page that was gone through.
   */
  walk(span: KeySpan, reverse: boolean, take: (key: string) => boolean): KeySpan {
    let { start, end } = span;
    const step = reverse ? -1 : 1;
    for (let at = reverse ? this.lastStartingBefore(end) : this.holding(start); ; at += step) {
      const page = this.pages[at];
      const isNext =
        page && (reverse ? compareKeys(page.end, end) >= 0 : compareKeys(page.start, start) <= 0);
      if (!isNext || isEmpty({ start, end })) return { start, end };
      this.touch(page);
      const [low, high] = [countBelow(page.keys, start), countBelow(page.keys, end)];
      for (let i = reverse ? high - 1 : low; i >= low && i < high; i += step)
        if (!take(page.keys[i] as string)) return { start, end };
      if (reverse) end = higherKey(page.start, start);
      else start = lowerKey(page.end, end);
    }
  }

  leastRecent(): Page | undefined {
    return this.byUse.values().next().value;
  }

  drop(page: Page): void {
    this.pages.splice(this.holding(page.start), 1);
    this.byUse.delete(page);
  }

  private insert(at: number, span: KeySpan, keys: string[]): void {
    const page = { start: span.start, end: span.end, keys, usedAt: this.now() };
    this.pages.splice(at, 0, page);
    this.byUse.add(page);
  }

  private touch(page: Page): void {
    if (page.usedAt === this.now()) return;
    page.usedAt = this.now();
    this.byUse.delete(page);
    this.byUse.add(page);
  }

  private joinAround(at: number): void {
    this.joinNext(at);
    this.joinNext(at - 1);
  }

  private joinNext(at: number): void {
    const [page, next] = [this.pages[at], this.pages[at + 1]];
    if (!page || page.end !== next?.start) return;
    const eitherIsEmpty = page.keys.length === 0 || next.keys.length === 0;
    if (!eitherIsEmpty && page.keys.length + next.keys.length > PAGE_KEYS / 2) return;
    page.keys.push(...next.keys);
    page.end = next.end;
    this.pages.splice(at + 1, 1);
    this.byUse.delete(next);
    this.touch(page);
  }

  /** The position of the page that covers a key, or -1. */
  private holding(key: string): number {
    const at = this.firstEndingAfter(key);
    const page = this.pages[at];
    return page && compareKeys(page.start, key) <= 0 ? at : -1;
  }

  private firstEndingAfter(key: string): number {
    const isNative = ordersNatively(key);
    return countLeading(this.pages, ({ end }) => (isNative ? end <= key : compareKeys(end, key) <= 0));
  }

  private lastStartingBefore(key: string): number {
    return countLeading(this.pages, (page) => compareKeys(page.start, key) < 0) - 1;
  }
}

function countBelow(keys: readonly string[], bound: string): number {
  const isNative = ordersNatively(bound);
  return countLeading(keys, (key) => (isNative ? key < bound : compareKeys(key, bound) < 0));
}

/** A binary search: the items that pass the test must all come first. */
function countLeading<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
