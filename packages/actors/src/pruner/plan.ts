import type { Fact, OffsetRange } from '@pawl/runtime';
import type { HeadTrackerEvent } from '../head-tracker/events';
import type { TxsSequenced } from '../sequencer/events';
import type { PrunerState } from './model';

type BlockObserved = Extract<HeadTrackerEvent, { type: 'BlockObserved' }>;

export interface StoredEvent {
  readonly offset: number;
  readonly bytes: number;
  readonly event: Fact;
}

/** The next segment, and how far its chain must have come before it may be archived. */
export interface Plan extends OffsetRange {
  readonly bytes: number;
  /** The first transaction whose body is in no segment, once this one is written. */
  readonly archivedTo: number;
  /** Every cursor must have come this far. Results follow their transactions, so that covers the blocks here too. */
  readonly end: number;
}

/**
 * The oldest events that fill a segment, or null if there are too few. It depends on nothing but the events,
 * so a file that a crash left unrecorded is written again under the same name.
 */
export async function planSegment(
  { archivedTo }: PrunerState,
  events: AsyncIterable<StoredEvent>,
  segmentBytes: number,
): Promise<Plan | null> {
  const plan = { first: 0, last: 0, bytes: 0, archivedTo, end: archivedTo };
  let filled = 0;
  for await (const { offset, bytes, event } of events) {
    plan.first ||= offset;
    plan.last = offset;
    plan.bytes += bytes;
    if (event.type === 'TxsSequenced') plan.end = plan.archivedTo = (event as TxsSequenced).end;
    if (event.type === 'BlockObserved')
      plan.end = Math.max(plan.end, (event as BlockObserved).block.number + 1);
    // Events about segments fill nothing, or small segments would beget each other for ever.
    if (event.type !== 'SegmentArchived' && event.type !== 'SegmentUploaded') filled += bytes;
    if (filled >= segmentBytes) return plan;
  }
  return null;
}
