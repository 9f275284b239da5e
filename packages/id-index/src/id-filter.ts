import { ID_WORDS } from './id-table';

/**
 * A Bloom filter of ids. They are hashes already, so their own words choose the bits: three in each of two
 * neighbouring words, for one cache miss an id. An id is given as the place of its first word.
 */
export class IdFilter {
  /** Means nothing. It keeps the compiler from dropping reads that are made to fill the cache. */
  private touched = 0;

  constructor(readonly words: Int32Array) {}

  static ofBytes(bytes: number): IdFilter {
    return new IdFilter(new Int32Array(IdFilter.wordsIn(bytes)));
  }

  static wordsIn(bytes: number): number {
    return 2 * Math.ceil(bytes / 8);
  }

  /** False only if the id was never added. */
  mayHold(id: Int32Array, at: number): boolean {
    const pair = this.pairFor(id, at);
    const missingFirst = bitsFor(id, at + 5) & ~(this.words[pair] as number);
    return (missingFirst | (bitsFor(id, at + 6) & ~(this.words[pair + 1] as number))) === 0;
  }

  private add(id: Int32Array, at: number): void {
    const pair = this.pairFor(id, at);
    this.words[pair] = (this.words[pair] as number) | bitsFor(id, at + 5);
    this.words[pair + 1] = (this.words[pair + 1] as number) | bitsFor(id, at + 6);
  }

  /** Adds the id that begins each row of `width` words. */
  addRows(rows: Int32Array, width: number): void {
    for (let at = 0; at < rows.length; at += width) this.add(rows, at);
  }

  /** Sets the mark of each packed id that it may hold. */
  mark(ids: Int32Array, marks: Uint8Array): void {
    const { words } = this;
    // A loop this short lets the processor wait for many cache misses at once.
    for (let at = 0; at < ids.length; at += ID_WORDS) this.touched |= words[this.pairFor(ids, at)] as number;
    for (let i = 0; i < marks.length; i++) if (this.mayHold(ids, i * ID_WORDS)) marks[i] = 1;
  }

  private pairFor(id: Int32Array, at: number): number {
    return 2 * (((id[at + 4] as number) >>> 1) % (this.words.length >>> 1));
  }
}

/** A shift uses only the low five bits of its count. */
function bitsFor(id: Int32Array, at: number): number {
  const choice = id[at] as number;
  return (1 << choice) | (1 << (choice >> 8)) | (1 << (choice >> 16));
}
