import type { JournalEvent, OffsetRange } from '@pawl/runtime';
import type { HeadTrackerEvent } from '../head-tracker/events';
import type { TxsSequenced } from '../sequencer/events';

type BlockObserved = Extract<HeadTrackerEvent, { type: 'BlockObserved' }>;

/** All that a plan needs to know of some consecutive events of a stream. */
export interface Summary extends OffsetRange {
  readonly bytes: number;
  /** The bytes that count towards filling a segment. */
  readonly filling: number;
  /** The end of their transactions, or 0. */
  readonly archivedTo: number;
  /** The end of their transactions or of the blocks that they observe, or 0. */
  readonly end: number;
}

export function emptyAfter(offset: number): Summary {
  return { first: 0, last: offset, bytes: 0, filling: 0, archivedTo: 0, end: 0 };
}

export function summaryOf({ offset, event }: JournalEvent, bytes: number): Summary {
  const archivedTo = event.type === 'TxsSequenced' ? (event as TxsSequenced).end : 0;
  const end = event.type === 'BlockObserved' ? (event as BlockObserved).block.number + 1 : archivedTo;
  // Events about segments fill nothing, or small segments would beget each other for ever.
  const filling = event.type === 'SegmentArchived' || event.type === 'SegmentUploaded' ? 0 : bytes;
  return { first: offset, last: offset, bytes, filling, archivedTo, end };
}

export function join(earlier: Summary, later: Summary): Summary {
  return {
    first: earlier.first || later.first,
    last: later.last,
    bytes: earlier.bytes + later.bytes,
    filling: earlier.filling + later.filling,
    archivedTo: Math.max(earlier.archivedTo, later.archivedTo),
    end: Math.max(earlier.end, later.end),
  };
}
