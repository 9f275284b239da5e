import { ID_WORDS, IdTable, readIds, sequencer, wordsOf, type Salt } from '@pawl/actors';
import type { Write } from '@pawl/journal';
import type { EventLog } from '@pawl/runtime';
import { TableBuilder } from './build';
import {
  FAN_IN,
  liveTables,
  manifestKey,
  nextMerge,
  storedTo,
  tableKey,
  tableSize,
  withTable,
  type Manifest,
} from './shape';
import { damaged, findStored, readManifest, readPages, readTables, type StoredTable } from './stored';

/**
 * One chain's exact map from id to index. A store key for each id would cost more than the rest of the write
 * path, so the newest ids stay in memory and go to the store a span at a time. It is a cache of the sequencer's
 * table of ids: each node keeps its own, and what is not stored is read from that table at start.
 */
export class IdIndex {
  /** The durable ids from `storedTo` on, a span in each. */
  private readonly spans: IdTable[] = [];
  private upkeep: Promise<void> | null = null;
  private storing: Promise<void> = Promise.resolve();
  private stopped: boolean;

  private constructor(
    private readonly log: EventLog,
    private readonly chain: string,
    private manifest: Manifest,
    private tables: readonly StoredTable[],
  ) {
    this.stopped = !log.journal.writable;
  }

  /** `blank` is used if nothing is stored yet. No transaction may be sequenced until this resolves. */
  static async open(log: EventLog, chain: string, blank: Manifest): Promise<IdIndex> {
    const index = await log.read(async (view) => {
      const manifest = (await readManifest(view, chain)) ?? blank;
      return new IdIndex(log, chain, manifest, await readTables(view, chain, manifest));
    });
    const { size } = log.durable.of(sequencer, chain);
    const span = tableSize(index.manifest, 0);
    if (storedTo(index.manifest) > size) throw damaged(chain, 'is ahead of the journal');
    for (let start = storedTo(index.manifest); start < size; start += span) {
      index.add(await log.read((view) => readIds(view, chain, start, Math.min(start + span, size))));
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
      if (span.count === size) this.storing = this.storing.then(() => this.guard(() => this.storeSpan()));
    }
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
    await this.log.read((view) => findStored(view, chain, { manifest, tables }, words, found));
    return found;
  }

  /** Resolves once nothing is being stored or merged. */
  async idle(): Promise<void> {
    await this.storing;
    await this.upkeep;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.idle();
  }

  private async storeSpan(): Promise<void> {
    const builder = new TableBuilder(this.chain, this.manifest, {
      level: 0,
      number: this.manifest.built[0] ?? 0,
    });
    await this.write(builder.fromSpan((this.spans[0] as IdTable).words));
    await this.adopt(builder, () => this.spans.shift());
    this.startMerging();
  }

  private startMerging(): void {
    this.upkeep ??= this.guard(() => this.merge()).finally(() => (this.upkeep = null));
  }

  private async merge(): Promise<void> {
    const { log, chain } = this;
    for (let id = nextMerge(this.manifest); id; id = nextMerge(this.manifest)) {
      const builder = new TableBuilder(chain, this.manifest, id);
      for await (const writes of builder.fromMerge((keys) =>
        log.read((view) => readPages(view, chain, keys)),
      )) {
        await this.write(writes);
        if (this.stopped) return;
      }
      await this.adopt(builder);
      // From table 0, which also clears whatever a crash left at this point of an earlier merge.
      const below = (number: number): Buffer => tableKey(chain, { level: builder.id.level - 1, number });
      await this.write([{ kind: 'deleteRange', start: below(0), end: below((id.number + 1) * FAN_IN) }]);
    }
  }

  /** Puts a table whose pages are durable into use, in place of what it was made from. */
  private async adopt(builder: TableBuilder, dropSource?: () => void): Promise<void> {
    for (const piece of builder.filterWrites()) await this.write([piece]);
    // The table is readable already, so memory may run ahead of the stored manifest.
    this.manifest = withTable(this.manifest, builder.id);
    const live = liveTables(this.manifest);
    this.tables = [...this.tables, { ...builder.id, filter: builder.filter }].filter((table) =>
      live.some(({ level, number }) => level === table.level && number === table.number),
    );
    dropSource?.();
    await this.write([
      { kind: 'put', key: manifestKey(this.chain), value: Buffer.from(JSON.stringify(this.manifest)) },
    ]);
  }

  private write(writes: readonly Write[]): Promise<void> {
    this.log.journal.append({ records: [], writes });
    return this.log.journal.settled();
  }

  /** An index that cannot be stored would grow in memory without bound, so that stops the node. */
  private async guard(work: () => Promise<void>): Promise<void> {
    if (!this.stopped) await work().catch((error: Error) => this.log.journal.fail(error));
  }
}
