/** The ids placed from index `from` on. A key is an id as a string with one character per byte. */
interface Generation {
  readonly from: number;
  readonly indexes: Map<string, number>;
}

/**
 * The ids that a look-up in storage may have missed, because they were placed after it began.
 * Look-ups begin in order, so this holds little more than what was admitted and is not yet durable.
 */
export class RecentIds {
  private older: Generation;
  private newer: Generation;

  constructor(size: number) {
    this.older = { from: size, indexes: new Map() };
    this.newer = { from: size, indexes: new Map() };
  }

  /** Whether every id from this index on is here. */
  covers(index: number): boolean {
    return index >= this.older.from;
  }

  /** Lets go of ids below `index` where it can. `size` is the next index to be added. */
  forgetBelow(index: number, size: number): void {
    if (index < this.newer.from) return;
    this.older = this.newer;
    this.newer = { from: size, indexes: new Map() };
  }

  indexOf(id: string): number | undefined {
    return this.newer.indexes.get(id) ?? this.older.indexes.get(id);
  }

  add(id: string, index: number): void {
    this.newer.indexes.set(id, index);
  }
}
