import type { Block } from '@pawl/protocol';
import type { EventLog, View } from '@pawl/runtime';
import { isOpening, writesOnOpening, type BlockProducerEvent } from '../block-producer/events';
import { locateOpening, locateResults, signedBlocks } from '../block-producer/projection';
import { missingRow } from '../missing-row';
import type { StoredWrites } from './job';

const BLOCKS_PER_READ = 64;
/** An event's size is known only once it is read, so each read goes by the largest event of the read before. */
const READ = { bytes: 4 * 1024 * 1024, firstEvents: 4, maxEvents: 16 };

/** All that the sealed blocks from `first` to `last` wrote, in order. It holds no view between two reads. */
export async function* readDiffs(
  log: EventLog,
  chain: string,
  first: number,
  last: number,
): AsyncGenerator<StoredWrites[], void> {
  let eventsPerRead = READ.firstEvents;
  for (let from = first; from <= last; from += BLOCKS_PER_READ) {
    const count = Math.min(BLOCKS_PER_READ, last + 1 - from);
    const { blocks, offsets } = await log.read((view) => locateEvents(view, chain, from, count));
    const order = new EventOrder(chain, blocks);
    while (offsets.length > 0) {
      yield await log.read(async (view) => {
        const events = await log.catalog.events<BlockProducerEvent>(
          view,
          chain,
          offsets.splice(0, eventsPerRead),
        );
        const writes = events.flatMap((event) => order.writesOf(event));
        const largest = Math.max(
          1,
          ...writes.map((each) => ('results' in each ? each.results : each.pairs).length),
        );
        eventsPerRead = Math.max(1, Math.min(READ.maxEvents, Math.floor(READ.bytes / largest)));
        if (offsets.length === 0) order.requireComplete();
        return writes;
      });
    }
  }
}

async function locateEvents(
  view: View,
  chain: string,
  from: number,
  count: number,
): Promise<{ blocks: Block[]; offsets: number[] }> {
  const blocks = await signedBlocks.getRange(view, chain, from, count);
  const offsets = await Promise.all(
    blocks.map(async ({ number }) => {
      const offset = await locateOpening(view, chain, number);
      if (offset === null) throw missingRow(chain, `the opening of block ${number}`);
      return offset;
    }),
  );
  const [start, end] = [blocks[0]?.start ?? 0, blocks.at(-1)?.end ?? 0];
  for await (const offset of locateResults(view, chain, start, end)) offsets.push(offset);
  return { blocks, offsets: offsets.sort((a, b) => a - b) };
}

/** A lost row would leave a run of results out, and a wrong root would be signed. So every index is accounted for. */
class EventOrder {
  private nextIndex: number;

  constructor(
    private readonly chain: string,
    private readonly blocks: readonly Block[],
  ) {
    this.nextIndex = blocks[0]?.start ?? 0;
  }

  writesOf(event: BlockProducerEvent): StoredWrites[] {
    if (isOpening(event)) {
      const { start, end } = this.blocks.find(({ number }) => number === event.number) ?? {
        start: -1,
        end: -1,
      };
      this.advance(start, event.app ? start : end);
      return [{ pairs: writesOnOpening(event) }];
    }
    // If the last of these blocks ran no app, the search has found the results of a later one.
    if (event.type !== 'TxsExecuted' || event.start >= this.end) return [];
    this.advance(event.start, event.end);
    return [{ results: event.results }];
  }

  requireComplete(): void {
    this.advance(this.end, this.end);
  }

  private get end(): number {
    return this.blocks.at(-1)?.end ?? 0;
  }

  private advance(start: number, end: number): void {
    if (start !== this.nextIndex)
      throw missingRow(this.chain, `the results of transaction ${this.nextIndex}`);
    this.nextIndex = end;
  }
}
