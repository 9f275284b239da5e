/** Rates are the mean over this many ticks. */
const WINDOW_TICKS = 3;

interface Tick<Key> {
  readonly seconds: number;
  readonly counts: ReadonlyMap<Key, number>;
}

/** Counts occurrences by key, and says how frequent each has been of late. Its keys must be few. */
export class Tally<Key> {
  private counts = new Map<Key, number>();
  private ticks: Tick<Key>[] = [];

  add(key: Key): void {
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
  }

  tick(seconds: number): void {
    this.ticks = [...this.ticks.slice(1 - WINDOW_TICKS), { seconds, counts: this.counts }];
    this.counts = new Map();
  }

  perSecond(): Map<Key, number> {
    const seconds = this.ticks.reduce((sum, tick) => sum + tick.seconds, 0);
    const rates = new Map<Key, number>();
    for (const { counts } of this.ticks)
      for (const [key, count] of counts) rates.set(key, (rates.get(key) ?? 0) + count / seconds);
    return rates;
  }
}
