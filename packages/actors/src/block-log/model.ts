import * as Schema from '@effect/schema/Schema';
import { EMPTY_FRONTIER } from '@pawl/protocol';
import { defineModel, type States } from '@pawl/runtime';
import { Frontier } from '../merkle-log/stored';
import { Count, Hash } from '../stored';
import { BlockLogEvent } from './events';
import { projectEntries, TABLES } from './projection';

/** The state root after a block. */
const BlockRoot = Schema.Struct({ block: Count, root: Hash });
export type BlockRoot = typeof BlockRoot.Type;

const BlockLogState = Schema.Struct({
  /** Its `size` is the number of the first block that has no entry. */
  frontier: Frontier,
  checkpoint: Schema.NullOr(Schema.String),
  /** That of the checkpoint. Only copied entries can lie beyond it. */
  signedSize: Count,
  newestRoot: Schema.NullOr(BlockRoot),
});
export type BlockLogState = typeof BlockLogState.Type;

export const blockLog = defineModel<BlockLogState, BlockLogEvent>({
  kind: 'block-log',
  events: BlockLogEvent,
  state: BlockLogState,
  initial: { frontier: EMPTY_FRONTIER, checkpoint: null, signedSize: 0, newestRoot: null },
  migrations: [(old: Omit<BlockLogState, 'signedSize'>) => ({ ...old, signedSize: old.frontier.size })],
  evolve(state, { start, stateRoot, checkpoint, frontier }) {
    if (start !== state.frontier.size || frontier.size < start || frontier.size <= state.signedSize)
      throw new Error(`entries from block ${start} do not continue a log of size ${state.frontier.size}`);
    const newestRoot = stateRoot === null ? state.newestRoot : { block: frontier.size - 1, root: stateRoot };
    return {
      ...state,
      ...(checkpoint !== null && { checkpoint, signedSize: frontier.size }),
      frontier,
      newestRoot,
    };
  },
  tables: TABLES,
  project: (event, { stream }) => projectEntries(stream, event),
  isSigned: ({ checkpoint }) => checkpoint !== null,
});

/** The number of the first block whose entry no checkpoint covers. */
export function loggedTo(states: States, chain: string): number {
  return states.of(blockLog, chain).signedSize;
}

/** The number of the first block that has no entry. On a mirror, all before it are held and checked. */
export function enteredTo(states: States, chain: string): number {
  return states.of(blockLog, chain).frontier.size;
}
