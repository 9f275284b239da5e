import * as Schema from '@effect/schema/Schema';
import { defineModel } from '@pawl/runtime';
import { Count } from '../stored';
import { CheckpointWitnessed } from './events';

const Witnessed = Schema.NullOr(Schema.Struct({ size: Count, checkpoint: Schema.String }));

/** Of each log, the newest checkpoint that met the quorum of its time. */
const GathererState = Schema.Struct({ txs: Witnessed, blocks: Witnessed });
export type GathererState = typeof GathererState.Type;

export const gatherer = defineModel<GathererState, CheckpointWitnessed>({
  kind: 'gatherer',
  events: CheckpointWitnessed,
  state: GathererState,
  initial: { txs: null, blocks: null },
  evolve(state, { log, size, checkpoint }) {
    // The same size comes again when a new policy needs other cosignatures.
    const before = state[log]?.size ?? 0;
    if (size < before) throw new Error(`the witnessed size of ${log} cannot fall from ${before} to ${size}`);
    return { ...state, [log]: { size, checkpoint } };
  },
});
