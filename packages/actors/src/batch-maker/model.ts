import * as Schema from '@effect/schema/Schema';
import { EMPTY_FRONTIER, ZERO_HASH } from '@pawl/protocol';
import { defineModel, type States } from '@pawl/runtime';
import { Frontier } from '../merkle-log/stored';
import { Count } from '../stored';
import { BatchMakerEvent, StoredBatch } from './events';
import { projectBatch, TABLES } from './projection';

const BatchMakerState = Schema.Struct({
  latest: Schema.NullOr(StoredBatch),
  /** Its `size` is the first index that no batch covers. */
  frontier: Frontier,
  /** Null while no batch is open. */
  deadline: Schema.NullOr(Count),
});
export type BatchMakerState = typeof BatchMakerState.Type;

export const batchMaker = defineModel<BatchMakerState, BatchMakerEvent>({
  kind: 'batch-maker',
  events: BatchMakerEvent,
  state: BatchMakerState,
  initial: { latest: null, frontier: EMPTY_FRONTIER, deadline: null },
  evolve(state, event) {
    switch (event.type) {
      case 'BatchOpened':
        return { ...state, deadline: event.deadline };
      case 'BatchSigned':
        if (event.batch.parent !== (state.latest?.hash ?? ZERO_HASH)) {
          throw new Error(`batch ${event.batch.number} is not a child of the latest batch`);
        }
        return { latest: event.batch, frontier: event.frontier, deadline: null };
    }
  },
  tables: TABLES,
  project: (event, { stream }) => (event.type === 'BatchSigned' ? projectBatch(stream, event) : []),
  isSigned: (event) => event.type === 'BatchSigned',
});

/** The first index that is in no batch. */
export function batchedTo(states: States, chain: string): number {
  return states.of(batchMaker, chain).frontier.size;
}
