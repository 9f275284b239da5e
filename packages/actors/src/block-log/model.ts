import * as Schema from '@effect/schema/Schema';
import { EMPTY_FRONTIER } from '@pawl/protocol';
import { defineModel, type States } from '@pawl/runtime';
import { Frontier } from '../merkle-log/stored';
import { Count, Hash } from '../stored';
import { BlocksLogged } from './events';
import { projectEntries, TABLES } from './projection';

/** The state root after a block. */
const BlockRoot = Schema.Struct({ block: Count, root: Hash });
export type BlockRoot = typeof BlockRoot.Type;

const BlockLogState = Schema.Struct({
  /** Its `size` is the number of the first block that has no entry. */
  frontier: Frontier,
  checkpoint: Schema.NullOr(Schema.String),
  newestRoot: Schema.NullOr(BlockRoot),
});
export type BlockLogState = typeof BlockLogState.Type;

export const blockLog = defineModel<BlockLogState, BlocksLogged>({
  kind: 'block-log',
  events: BlocksLogged,
  state: BlockLogState,
  initial: { frontier: EMPTY_FRONTIER, checkpoint: null, newestRoot: null },
  evolve(state, { start, stateRoot, checkpoint, frontier }) {
    if (start !== state.frontier.size || frontier.size <= start)
      throw new Error(`entries from block ${start} do not continue a log of size ${state.frontier.size}`);
    const newestRoot = stateRoot === null ? state.newestRoot : { block: frontier.size - 1, root: stateRoot };
    return { frontier, checkpoint, newestRoot };
  },
  tables: TABLES,
  project: (event, { stream }) => projectEntries(stream, event),
  isSigned: () => true,
});

/** The number of the first block that has no entry. */
export function loggedTo(states: States, chain: string): number {
  return states.of(blockLog, chain).frontier.size;
}
