import * as Schema from '@effect/schema/Schema';
import { ZERO_HASH } from '@pawl/protocol';
import { defineModel } from '@pawl/runtime';
import { Count, Hash } from '../stored';
import { SequencerEvent } from './events';
import { projectRun, TABLES } from './projection';

const SequencerState = Schema.Struct({
  identity: Schema.NullOr(Schema.Struct({ origin: Schema.String, verifierKey: Schema.String })),
  /** The next index. */
  size: Count,
  chainHash: Hash,
});
export type SequencerState = typeof SequencerState.Type;

export const sequencer = defineModel<SequencerState, SequencerEvent>({
  kind: 'sequencer',
  events: SequencerEvent,
  state: SequencerState,
  initial: { identity: null, size: 0, chainHash: ZERO_HASH },
  evolve(state, event) {
    switch (event.type) {
      case 'ChainCreated':
        if (state.identity) throw new Error('the chain exists already');
        return { ...state, identity: { origin: event.origin, verifierKey: event.verifierKey } };
      case 'TxsSequenced':
        if (event.start !== state.size || event.fromChainHash !== state.chainHash) {
          throw new Error(`a run from ${event.start} does not continue a chain of size ${state.size}`);
        }
        return { ...state, size: event.end, chainHash: event.chainHash };
    }
  },
  tables: TABLES,
  project: (event, { stream, offset }) =>
    event.type === 'TxsSequenced' ? projectRun(stream, offset, event) : [],
});
