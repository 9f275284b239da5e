import { MAX_INLINE_BYTES, type Write } from '@pawl/journal';
import { IdFilter } from './id-filter';
import { ID_WORDS, type Salt } from './id-table';
import { ENTRY_WORDS, FAN_IN, filterBytes, pageCount, pageOf, tableKey, tableSize } from './shape';
import type { Manifest, TableId } from './shape';

/** A larger piece would go to a blob file, and keep that file long after its events are archived. */
const FILTER_PIECE_WORDS = MAX_INLINE_BYTES / Int32Array.BYTES_PER_ELEMENT;
/** How many pages of each source one step of a merge takes: about 1 MiB in all. */
const MERGE_STEP_PAGES = 32;

/** Rows of `width` words, each an id and perhaps its position; without one, its row number is its position. */
interface Rows {
  readonly words: Int32Array;
  readonly width: number;
  /** Added to each position. */
  readonly base: number;
}

/** Makes the writes of one table. It counts only once a manifest names it, so a crash half-way does no harm. */
export class TableBuilder {
  readonly filter: IdFilter;
  private readonly pages: number;
  private readonly salt: Salt;

  constructor(
    private readonly chain: string,
    private readonly manifest: Manifest,
    readonly id: TableId,
  ) {
    this.filter = IdFilter.ofBytes(filterBytes(manifest, id.level));
    this.pages = pageCount(manifest, id.level);
    this.salt = manifest.salt;
  }

  /** The pages of a table of level 0, from its span of ids in order. */
  fromSpan(words: Int32Array): Write[] {
    return this.distribute([{ words, width: ID_WORDS, base: 0 }], 0, this.pages);
  }

  /** The pages of a merged table, a bounded step at a time. */
  async *fromMerge(readPages: (keys: Buffer[]) => Promise<Int32Array[]>): AsyncGenerator<Write[], void> {
    const { chain, manifest } = this;
    const level = this.id.level - 1;
    const sourcePages = pageCount(manifest, level);
    const step = Math.min(sourcePages, MERGE_STEP_PAGES);
    const split = this.pages / sourcePages;
    for (let first = 0; first < sourcePages; first += step) {
      const keys = Array.from({ length: FAN_IN * step }, (_, i) =>
        tableKey(
          chain,
          { level, number: this.id.number * FAN_IN + Math.floor(i / step) },
          'page',
          first + (i % step),
        ),
      );
      const rows = (await readPages(keys)).map((words, i) => ({
        words,
        width: ENTRY_WORDS,
        base: Math.floor(i / step) * tableSize(manifest, level),
      }));
      yield this.distribute(rows, first * split, step * split);
    }
  }

  /** Call once all pages are made. */
  filterWrites(): Write[] {
    const { words } = this.filter;
    return Array.from({ length: Math.ceil(words.length / FILTER_PIECE_WORDS) }, (_, piece) =>
      this.put('filter', piece, words.subarray(piece * FILTER_PIECE_WORDS, (piece + 1) * FILTER_PIECE_WORDS)),
    );
  }

  /** A counting sort into the pages from `first` on, to which all these rows belong. */
  private distribute(sources: readonly Rows[], first: number, count: number): Write[] {
    const starts = new Int32Array(count + 1);
    for (const rows of sources) this.countRows(rows, first, starts);
    for (let page = 1; page <= count; page++)
      starts[page] = (starts[page] as number) + (starts[page - 1] as number);

    const entries = new Int32Array(starts[count] as number);
    const free = starts.slice();
    for (const rows of sources) this.placeRows(rows, first, free, entries);
    this.filter.addRows(entries, ENTRY_WORDS);
    return Array.from({ length: count }, (_, page) =>
      this.put('page', first + page, entries.subarray(starts[page], starts[page + 1])),
    );
  }

  private countRows({ words, width }: Rows, first: number, starts: Int32Array): void {
    const { pages, salt } = this;
    for (let at = 0; at < words.length; at += width) {
      const next = pageOf(salt, pages, words, at) - first + 1;
      starts[next] = (starts[next] as number) + ENTRY_WORDS;
    }
  }

  private placeRows(
    { words, width, base }: Rows,
    first: number,
    free: Int32Array,
    entries: Int32Array,
  ): void {
    const { pages, salt } = this;
    for (let at = 0, row = 0; at < words.length; at += width, row++) {
      const page = pageOf(salt, pages, words, at) - first;
      const to = free[page] as number;
      free[page] = to + ENTRY_WORDS;
      for (let i = 0; i < ID_WORDS; i++) entries[to + i] = words[at + i] as number;
      entries[to + ID_WORDS] = base + (width === ID_WORDS ? row : (words[at + ID_WORDS] as number));
    }
  }

  private put(
    part: 'page' | 'filter',
    number: number,
    { buffer, byteOffset, byteLength }: Int32Array,
  ): Write {
    return {
      kind: 'put',
      key: tableKey(this.chain, this.id, part, number),
      value: new Uint8Array(buffer, byteOffset, byteLength),
    };
  }
}
