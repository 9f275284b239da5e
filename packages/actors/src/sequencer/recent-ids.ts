import { IdTable, type Salt } from '@pawl/id-index';

/** So that a trickle of requests does not make a table each. */
const MIN_GENERATION = 64;

/**
 * The ids that a look-up may have missed, because they were placed after it began.
 * Look-ups begin in order, so this holds little more than what was admitted and is not yet durable.
 */
export class RecentIds {
  private older: IdTable;
  private newer: IdTable;

  constructor(
    size: number,
    private readonly salt: Salt,
  ) {
    this.older = new IdTable(size, salt);
    this.newer = new IdTable(size, salt);
  }

  /** Whether every id from this index on is here. */
  covers(index: number): boolean {
    return index >= this.older.start;
  }

  /** Lets go of ids below `index`, where it can. */
  forgetBelow(index: number): void {
    const { start, count } = this.newer;
    if (index < start || count < MIN_GENERATION) return;
    this.older = this.newer;
    this.newer = new IdTable(start + count, this.salt);
    this.newer.reserve(count);
  }

  indexOf(words: Int32Array, at: number): number | undefined {
    return this.newer.indexOf(words, at) ?? this.older.indexOf(words, at);
  }

  /** Gives the next index to an id that is not here. */
  add(words: Int32Array, at: number): void {
    this.newer.add(words, at);
  }
}
