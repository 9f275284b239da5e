import { allocate, HASH_BYTES } from '@pawl/hash';
import type { Journal, Write } from '@pawl/journal';
import { TableBuilder } from './build';
import { ID_WORDS, IdTable, wordsOf, type Salt } from './id-table';
import {
  FAN_IN,
  isBehind,
  liveTables,
  manifestKey,
  nextMerge,
  storedTo,
  tableKey,
  tableSize,
  withTable,
  type Manifest,
} from './shape';
import type { IdSource } from './source';
import { damaged, findStored, readManifest, readPages, readTables, type StoredTable } from './stored';

/** How much a merge writes between waits for the disk. Under load each wait is long, and it must keep up. */
const MERGE_STEPS_PER_WAIT = { usual: 8, behind: 16 };
/** About as much as a step of pages. */
const FILTER_PIECES_PER_STEP = 16;

/**
 * One chain's exact map from id to index. A store key for each id would cost more than the rest of the write
 * path, so the newest ids stay in memory and go to the store a span at a time. Each node keeps its own index, and
 * reads what is not stored from the source at start.
 */
export class IdIndex {
  /** The durable ids from `storedTo` on, a span in each. */
  private readonly spans: IdTable[] = [];
  private upkeep: Promise<void> | null = null;
  private storing: Promise<void> = Promise.resolve();
  private stopped: boolean;

  private constructor(
    private readonly journal: Journal,
    private readonly chain: string,
    private manifest: Manifest,
    private tables: readonly StoredTable[],
    private readonly falseMatches: number,
  ) {
    this.stopped = !journal.writable;
  }

  /** `blank` is used if nothing is stored yet. No transaction may be sequenced until this resolves. */
  static async open(
    journal: Journal,
    source: IdSource,
    chain: string,
    blank: Manifest,
    falseMatches: number,
  ): Promise<IdIndex> {
    const index = await journal.read(async (view) => {
      const manifest = (await readManifest(view, chain)) ?? blank;
      return new IdIndex(journal, chain, manifest, await readTables(view, chain, manifest), falseMatches);
    });
    const size = source.size(chain);
    const span = tableSize(index.manifest, 0);
    if (storedTo(index.manifest) > size) throw damaged(chain, 'is ahead of the journal');
    for (let start = storedTo(index.manifest); start < size; start += span) {
      index.add(await journal.read((view) => source.read(view, chain, start, Math.min(start + span, size))));
      await index.storing;
    }
    index.startMerging();
    return index;
  }

  get salt(): Salt {
    return this.manifest.salt;
  }

  /** Takes the next durable ids, packed. */
  add(ids: Uint8Array): void {
    const words = wordsOf(ids);
    const size = tableSize(this.manifest, 0);
    let span = this.spans.at(-1);
    for (let at = 0; at < words.length;) {
      if (!span || span.count === size) {
        this.spans.push((span = new IdTable(storedTo(this.manifest) + this.spans.length * size, this.salt)));
        // A chain that filled one span is likely to fill the next.
        if (span.start > 0) span.reserve(size);
      }
      span.addAll(words.subarray(at, (at += (size - span.count) * ID_WORDS)));
      if (span.count === size) this.storing = this.storing.then(() => this.guard(() => this.storeSpans()));
    }
  }

  /** The positions of the packed ids that `find` might find now. It spares nearly all new ids a read of the store. */
  findSuspects(ids: Uint8Array): number[] {
    const words = wordsOf(ids);
    const marks = allocate(words.length / ID_WORDS);
    for (const { filter } of this.tables) filter.mark(words, marks);
    for (const span of this.spans) span.mark(words, marks);
    if (this.falseMatches > 0)
      for (let i = 0; i < marks.length; i++)
        if ((ids[i * HASH_BYTES] as number) < 256 * this.falseMatches) marks[i] = 1;
    const suspects: number[] = [];
    for (let at = marks.indexOf(1); at >= 0; at = marks.indexOf(1, at + 1)) suspects.push(at);
    return suspects;
  }

  /** The index of each packed id, or null for one that was not durable when this was called. */
  async find(ids: Uint8Array): Promise<(number | null)[]> {
    const words = wordsOf(ids);
    const found = Array.from({ length: words.length / ID_WORDS }, (_, i) =>
      this.spans.reduce<number | null>(
        (index, span) => index ?? span.indexOf(words, i * ID_WORDS) ?? null,
        null,
      ),
    );
    const { chain, manifest, tables } = this;
    await this.journal.read((view) => findStored(view, chain, { manifest, tables }, words, found));
    return found;
  }

  /** Resolves once nothing is being stored or merged. */
  async idle(): Promise<void> {
    await this.storing;
    await this.upkeep;
    await this.journal.settled().catch(() => undefined); // The journal's failure listeners hear of it.
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.idle();
  }

  /** Every full span, in one wait for the disk: so they cannot pile up, however slow commits are. */
  private async storeSpans(): Promise<void> {
    const { chain, manifest } = this;
    const full = this.spans.filter(({ count }) => count === tableSize(manifest, 0));
    if (full.length === 0) return;
    // Or a start with smaller spans would not overwrite all of a first table that a crash left unnamed.
    if (manifest.built.length === 0) this.storeManifest();
    const builders = full.map(({ words }, i) => {
      const builder = new TableBuilder(chain, manifest, { level: 0, number: (manifest.built[0] ?? 0) + i });
      this.append(builder.fromSpan(words));
      this.append(builder.filterWrites());
      return builder;
    });
    await this.journal.settled();
    this.spans.splice(0, full.length);
    this.adopt(builders);
    this.startMerging();
  }

  private startMerging(): void {
    this.upkeep ??= this.guard(() => this.merge()).finally(() => (this.upkeep = null));
  }

  private async merge(): Promise<void> {
    const { journal, chain } = this;
    for (let id = nextMerge(this.manifest); id; id = nextMerge(this.manifest)) {
      const builder = new TableBuilder(chain, this.manifest, id);
      let steps = 0;
      const step = async (writes: readonly Write[]): Promise<void> => {
        this.append(writes);
        if (++steps < MERGE_STEPS_PER_WAIT[isBehind(this.manifest) ? 'behind' : 'usual']) return;
        steps = 0;
        await journal.settled();
      };
      for await (const writes of builder.fromMerge((keys) =>
        journal.read((view) => readPages(view, chain, keys)),
      )) {
        await step(writes);
        if (this.stopped) return;
      }
      const pieces = builder.filterWrites();
      while (pieces.length > 0) await step(pieces.splice(0, FILTER_PIECES_PER_STEP));
      await journal.settled();
      this.adopt([builder]);
      // From table 0, which also clears whatever a crash left at this point of an earlier merge.
      const below = (number: number): Buffer => tableKey(chain, { level: builder.id.level - 1, number });
      this.append([{ kind: 'deleteRange', start: below(0), end: below((id.number + 1) * FAN_IN) }]);
    }
  }

  /** Puts durable tables into use, in place of what they were made from. The stored manifest may follow later. */
  private adopt(builders: readonly TableBuilder[]): void {
    this.manifest = builders.reduce((manifest, { id }) => withTable(manifest, id), this.manifest);
    const live = liveTables(this.manifest);
    this.tables = [...this.tables, ...builders.map(({ id, filter }) => ({ ...id, filter }))].filter((table) =>
      live.some(({ level, number }) => level === table.level && number === table.number),
    );
    this.storeManifest();
  }

  private storeManifest(): void {
    this.append([
      { kind: 'put', key: manifestKey(this.chain), value: Buffer.from(JSON.stringify(this.manifest)) },
    ]);
  }

  private append(writes: readonly Write[]): void {
    this.journal.append({ records: [], writes });
  }

  /** An index that cannot be stored would grow in memory without bound, so that stops the node. */
  private async guard(work: () => Promise<void>): Promise<void> {
    if (!this.stopped) await work().catch((error: Error) => this.journal.fail(error));
  }
}
