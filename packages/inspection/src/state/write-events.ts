// Walks back through the events that hold a chain's writes. No table has writes by key, since each write would pay for it.
import { blockProducer, locateWritesBefore, signedBlocks } from '@pawl/actors';
import type { Opening, TxsExecuted } from '@pawl/actors';
import type { JournalRecord } from '@pawl/journal';
import type { HistoryPlace, Missing, PendingBlock, SearchStep } from '@pawl/protocol';
import { orMissing, type ChainAt } from '../reading';

/** One step of a search ends after this much, so that it holds up the node's other reads only briefly. */
export const STEP = { bytes: 16 * 1024 * 1024, events: 4000 };
/** Events are read in groups that grow while they are small. */
const GROUP = { events: 128, bytes: 512 * 1024 };

/** Goes back from a place for one step, and then says where it has come to. */
export class WriteEvents {
  private next: HistoryPlace | null;
  private gap: Missing | null = null;
  private isRemote = false;
  private readonly spent = { bytes: 0, events: 0 };

  constructor(
    private readonly at: ChainAt,
    from: HistoryPlace,
  ) {
    this.next = from;
  }

  get outcome(): Omit<SearchStep, 'found'> {
    return { next: this.next, gap: this.gap, isRemote: this.isRemote };
  }

  /** Counts work besides the reading, such as a further pass over an event for another key. */
  spend(bytes: number): void {
    this.spent.bytes += bytes;
  }

  /** For a caller that leaves the loop in the middle of an event. */
  stopAt(place: HistoryPlace): void {
    this.next = place;
  }

  /** Newest first. The first may also hold transactions at or after the place. */
  async *events(): AsyncGenerator<Opening | TxsExecuted, void> {
    const { spent, at } = this;
    for await (const record of this.records(this.next as HistoryPlace)) {
      const event = at.catalog.decode(record).event as Opening | TxsExecuted;
      const { block, index } = this.next as HistoryPlace;
      // Where no run ends at the place, as at index 0, the first to be found lies after it.
      if (event.type === 'TxsExecuted' && event.start >= index) continue;
      yield event;
      if (event.type !== 'TxsExecuted')
        this.next = event.number > 0 ? { block: event.number - 1, index } : null;
      else this.next = { block: Math.min(block, event.block), index: event.start };
      spent.bytes += record.payload.length;
      if (spent.bytes >= STEP.bytes || ++spent.events >= STEP.events) return;
    }
    if (!this.gap) this.next = null;
  }

  private async *records(from: HistoryPlace): AsyncGenerator<JournalRecord, void> {
    const { view, chain } = this.at;
    let [group, size]: [number[], number] = [[], 1];
    for await (const offset of locateWritesBefore(view, chain, from)) {
      if (group.push(offset) < size) continue;
      const bytes = yield* this.read(group);
      if (this.gap) return;
      size = Math.max(1, Math.min(GROUP.events, 2 * size, Math.floor((size * GROUP.bytes) / bytes)));
      group = [];
    }
    yield* this.read(group);
  }

  /** Yields the records as far as the first that is in a file which cannot be read, and returns their size. */
  private async *read(offsets: readonly number[]): AsyncGenerator<JournalRecord, number> {
    const { node, view, chain } = this.at;
    const records = await orMissing(view.records(chain, offsets), node);
    if (Array.isArray(records)) {
      if (view.archive.objects) this.isRemote ||= await this.isOnlyInStore(offsets.at(-1));
      yield* records;
      return records.reduce((sum, { payload }) => sum + payload.length, 0);
    }
    if (offsets.length === 1) {
      this.gap = records;
      return 0;
    }
    const half = offsets.length >> 1;
    const bytes = yield* this.read(offsets.slice(0, half));
    return this.gap ? bytes : bytes + (yield* this.read(offsets.slice(half)));
  }

  private async isOnlyInStore(offset = Infinity): Promise<boolean> {
    const { view, chain } = this.at;
    const segment = offset > view.offset ? null : await view.segmentAt(chain, offset);
    return segment !== null && !(await view.archive.isPresent(chain, segment));
  }
}

/** The nearest place that the chain has. Without a block, it is in the newest, and without an index at its block's end. */
export async function placeWithin(at: ChainAt, wanted: Partial<HistoryPlace>): Promise<HistoryPlace> {
  const { latest, pending } = at.states.of(blockProducer, at.chain);
  const newest = pending ?? latest;
  if (!newest) return { block: 0, index: 0 };
  const { number, end } = await headerOf(at, Math.min(wanted.block ?? Infinity, newest.number));
  return { block: number, index: Math.min(wanted.index ?? Infinity, end) };
}

/** For a block that is known to be sealed or pending. */
export async function headerOf({ view, states, chain }: ChainAt, number: number): Promise<PendingBlock> {
  const { pending } = states.of(blockProducer, chain);
  return pending?.number === number ? pending : signedBlocks.get(view, chain, number);
}
