import * as Schema from '@effect/schema/Schema';
import { archiveWrites, defineModel } from '@pawl/runtime';
import { Count } from '../stored';
import { SegmentArchived } from './events';

const PrunerState = Schema.Struct({
  /** The last offset that is archived. */
  last: Count,
  /** The size of all archived payloads. */
  bytes: Count,
  archivedTo: Count,
});
export type PrunerState = typeof PrunerState.Type;

export const pruner = defineModel<PrunerState, SegmentArchived>({
  kind: 'pruner',
  events: SegmentArchived,
  state: PrunerState,
  initial: { last: 0, bytes: 0, archivedTo: 0 },
  evolve(state, { first, last, bytes, archivedTo }) {
    if (first <= state.last || last < first)
      throw new Error(`a segment from offset ${first} does not follow one that ends at ${state.last}`);
    return { last, bytes: state.bytes + bytes, archivedTo };
  },
  project: (event, { stream }) => archiveWrites(stream, event),
});
