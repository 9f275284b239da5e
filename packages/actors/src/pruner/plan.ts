import type { OffsetRange } from '@pawl/runtime';
import type { PrunerState } from './model';
import { emptyAfter, join, type Stretch } from './stretch';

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
  /** Reads them from the store, a stretch for each. */
  read(after: number): AsyncIterable<Stretch>;
  /** A stretch of the first of them, if one is known without reading. */
  recall(after: number): Stretch | undefined;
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
  /** The stretch in which the segment fills up must be read, to find the event that fills it. */
  function recalled(): Stretch | undefined {
    const next = events.recall(taken.last);
    return next && taken.filling + next.filling < segmentBytes ? next : undefined;
  }
  do {
    for (let next; (next = recalled());) taken = join(taken, next);
    for await (const event of events.read(taken.last)) {
      taken = join(taken, event);
      if (taken.filling >= segmentBytes) return taken;
      if (recalled()) break;
    }
  } while (recalled());
  return null;
}
