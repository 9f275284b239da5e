import type { OffsetRange } from '@pawl/runtime';
import type { PrunerState } from './model';
import { emptyAfter, join, type Summary } from './summary';

/** The next segment, and how far its chain must have come before it may be archived. */
export interface Plan extends OffsetRange {
  readonly bytes: number;
  /** The first transaction whose body is in no segment, once this one is written. */
  readonly archivedTo: number;
  /** Every cursor must have come this far. Results follow their transactions, so that covers the blocks here too. */
  readonly end: number;
}

/** The events of one stream that follow an offset. */
export interface StreamEvents {
  /** Reads them from the store, a summary for each. */
  read(after: number): AsyncIterable<Summary>;
  /** A summary of the first of them, if one is known without reading. */
  recall(after: number): Summary | undefined;
}

/**
 * The oldest events that fill a segment, or null if there are too few. It depends on nothing but the events,
 * so a file that a crash left unrecorded is written again under the same name.
 */
export async function planSegment(
  state: PrunerState,
  events: StreamEvents,
  segmentBytes: number,
): Promise<Plan | null> {
  let taken = { ...emptyAfter(state.last), archivedTo: state.archivedTo, end: state.archivedTo };
  /** The events among which the segment fills up must be read, to find the one that fills it. */
  function recalled(): Summary | undefined {
    const next = events.recall(taken.last);
    return next && taken.filling + next.filling < segmentBytes ? next : undefined;
  }
  for (let hasMore = true; hasMore;) {
    for (let next; (next = recalled());) taken = join(taken, next);
    hasMore = false;
    for await (const event of events.read(taken.last)) {
      taken = join(taken, event);
      if (taken.filling >= segmentBytes) return taken;
      if ((hasMore = recalled() !== undefined)) break;
    }
  }
  return null;
}
