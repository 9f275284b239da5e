import { ID_WORDS, wordsOf } from '@pawl/id-index';
import { allocate, hashCount, type Frames, type Placement, type Refusal } from '@pawl/protocol';
import { EventBuilder } from './event-builder';
import type { TxsSequenced } from './events';
import type { SequencerState } from './model';
import type { RecentIds } from './recent-ids';

/** A request after its look-up. Both maps are by position in the request. */
export interface Screened {
  readonly frames: Frames;
  /** Packed. */
  readonly ids: Uint8Array;
  /** The indexes of the ids that were found. */
  readonly known: ReadonlyMap<number, number>;
  readonly refusals: ReadonlyMap<number, Refusal>;
}

/** Requests on their way to the sequencer, which places them in one commit. */
export interface Proposal {
  /** The durable size of the chain when the look-up began. */
  readonly lookedUpAt: number;
  readonly requests: readonly Screened[];
  /** If set, nothing new is placed, for this reason. */
  readonly closed: Refusal | null;
}

/** Where each request's transactions go, and the events that make that true. A known id is never refused. */
export function place(
  { lookedUpAt, requests, closed }: Proposal,
  state: SequencerState,
  recent: RecentIds,
): { placements: Placement[]; events: TxsSequenced[] } {
  recent.forgetBelow(lookedUpAt);
  const events = new EventBuilder(state);
  let next = state.size;

  const placements = requests.map((request) => {
    const { ids, known, refusals } = request;
    const words = wordsOf(ids);
    const indexes = new Float64Array(hashCount(ids));
    const duplicates = allocate(indexes.length);
    const errors = new Map<number, Refusal>();
    for (let i = 0; i < indexes.length; i++) {
      const earlier = (known.size > 0 ? known.get(i) : undefined) ?? recent.indexOf(words, i * ID_WORDS);
      const refusal = (refusals.size > 0 && refusals.get(i)) || closed;
      if (earlier !== undefined) {
        indexes[i] = earlier;
        duplicates[i] = 1;
      } else if (refusal) errors.set(i, refusal);
      else {
        indexes[i] = next++;
        recent.add(words, i * ID_WORDS);
        events.add(request, i);
      }
    }
    return { ids, indexes, duplicates, errors };
  });
  return { placements, events: events.finish() };
}
