import { appendFile } from 'node:fs/promises';
import { batchMaker, blockProducer, locateRuns, pruner, sequencer } from '@pawl/actors';
import type {
  BatchMakerEvent,
  BlockProducerEvent,
  SegmentArchived,
  SequencerEvent,
  TxsSequenced,
} from '@pawl/actors';
import { DamageError, segmentName, type JournalRecord, type OffsetRange, type View } from '@pawl/journal';
import { frameBody, hashAt, parseFrames, toBase64 } from '@pawl/protocol';
import type { Catalog, States } from '@pawl/runtime';
import type { SalvagedRecords } from './salvaged-records';
import type { FaultySegment } from './segments';

/** The transactions from `start` up to `end` lose their places. */
export interface LostTxs {
  readonly chain: string;
  readonly start: number;
  readonly end: number;
  /** False if events that cannot be read may hold more, from `end` on. */
  readonly exact: boolean;
  /** The first batch and block that would be made anew. Others may have been signed under those numbers. */
  readonly nextBatch: number;
  readonly nextBlock: number;
}

/** The events from offset `first` to `last` are dropped. */
export interface LostTail {
  readonly first: number;
  /** Null if the high-water file is lost too, so that it is not known. */
  readonly last: number | null;
  readonly chains: readonly LostTxs[];
  /** Segments that hold some of them. A good copy of each would save more. */
  readonly segments: readonly string[];
}

/** The transactions from `start` up to `end` keep their places, ids and proofs, but not their bodies. */
export interface LostBodies {
  readonly chain: string;
  readonly segment: string;
  readonly start: number;
  readonly end: number;
}

/** Events that tell how long a chain was, or which segment holds what. */
type SizedEvent = SequencerEvent | BatchMakerEvent | BlockProducerEvent | SegmentArchived;

/** What lies beyond `kept`, or null for nothing. The transactions that can still be read are appended to `file`. */
export async function lostTail(
  salvaged: SalvagedRecords,
  catalog: Catalog,
  kept: States,
  chains: readonly string[],
  acknowledged: number | null,
  file: string,
): Promise<LostTail | null> {
  const seen = new Map(
    chains.map((chain) => [chain, { end: kept.of(sequencer, chain).size, lastRun: kept.offset }]),
  );
  const holes = new Holes();
  const segments: string[] = [];
  let last = kept.offset;
  for await (const record of salvaged.after(kept.offset)) {
    const event = decoded(catalog, record);
    holes.add(last + 1, event ? record.offset - 1 : record.offset);
    last = record.offset;
    if (event?.type === 'SegmentArchived' && holes.touch(event))
      segments.push(segmentName(record.stream, event));
    const end = event && endOf(event);
    if (typeof end !== 'number') continue;
    const chain = seen.get(record.stream) ?? { end: 0, lastRun: kept.offset };
    seen.set(record.stream, chain);
    chain.end = Math.max(chain.end, end);
    if (event?.type !== 'TxsSequenced') continue;
    chain.lastRun = record.offset;
    await appendFile(file, linesOf(record.stream, event));
  }
  holes.add(last + 1, acknowledged ?? Infinity);
  last = Math.max(last, acknowledged ?? Infinity);
  if (last === kept.offset) return null;

  const lost = Array.from(seen, ([chain, { end, lastRun }]) => ({
    chain,
    start: kept.of(sequencer, chain).size,
    end,
    exact: !holes.touch({ first: lastRun + 1, last }),
    nextBatch: (kept.of(batchMaker, chain).latest?.number ?? -1) + 1,
    nextBlock: (kept.of(blockProducer, chain).latest?.number ?? -1) + 1,
  }));
  return { first: kept.offset + 1, last: acknowledged === null ? null : last, chains: lost, segments };
}

/** Offsets that no file gave. There is a range for each damaged spot, or for each stretch of a lost stream. */
class Holes {
  private readonly ranges: OffsetRange[] = [];

  add(first: number, last: number): void {
    if (first <= last) this.ranges.push({ first, last });
  }

  touch({ first, last }: OffsetRange): boolean {
    return (this.ranges.findLast((hole) => hole.first <= last)?.last ?? 0) >= first;
  }
}

/** Which transactions had their bodies in the part of a segment that cannot be read. */
export async function lostBodies(
  view: View,
  states: States,
  faults: readonly FaultySegment[],
): Promise<LostBodies[]> {
  const lost: { chain: string; segment: string; start: number; end: number }[] = [];
  for (const chain of new Set(faults.map((fault) => fault.chain))) {
    const ranges = faults.flatMap((fault) =>
      fault.chain === chain
        ? fault.unreadable.map(({ first, last }) => ({ first, last, segment: fault.error.segment }))
        : [],
    );
    let next = 0;
    for await (const { offset, start, end } of locateRuns(
      view,
      chain,
      0,
      states.of(pruner, chain).archivedTo,
    )) {
      while (offset > (ranges[next]?.last ?? Infinity)) next++;
      const range = ranges[next];
      if (!range || offset < range.first) continue;
      const previous = lost.at(-1);
      if (previous?.segment === range.segment && previous.end === start) previous.end = end;
      else lost.push({ chain, segment: range.segment, start, end });
    }
  }
  return lost;
}

function decoded(catalog: Catalog, record: JournalRecord): SizedEvent | null {
  try {
    return catalog.decode(record).event as SizedEvent;
  } catch (error) {
    if (error instanceof DamageError) return null;
    throw error;
  }
}

/** How many transactions its chain had, at the least, when an event was written. */
function endOf(event: SizedEvent): number | undefined {
  if (event.type === 'TxsSequenced' || event.type === 'TxsExecuted') return event.end;
  if (event.type === 'BatchSigned') return event.batch.end;
  if (event.type === 'BlockSealed') return event.block.end;
  return event.type === 'ChainCreated' ? 0 : undefined;
}

function linesOf(chain: string, { start, end, ids, bodies }: TxsSequenced): string {
  try {
    const frames = parseFrames(bodies);
    const line = (i: number): object => ({
      chain,
      index: start + i,
      id: hashAt(ids, i),
      body: toBase64(frameBody(frames, i)),
    });
    return Array.from({ length: end - start }, (_, i) => `${JSON.stringify(line(i))}\n`).join('');
  } catch {
    return ''; // This is the event that is wrong.
  }
}
