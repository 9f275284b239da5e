import { record, type Durable } from '@pawl/runtime';
import { setup } from 'xstate';
import { decide, type CosignRequest, type WitnessPorts } from './decide';
import type { CheckpointCosigned } from './events';
import type { WitnessState } from './model';

type Context = Durable<WitnessState, CheckpointCosigned, WitnessPorts>;

/** Cosigns a log's checkpoint only if it extends the last one that it cosigned for that log. */
export const witnessMachine = setup({
  types: {} as { input: Context; context: Context; events: CosignRequest },
  actions: { decide: record(({ context, event }) => decide(context.state, event, context.ports)) },
}).createMachine({
  id: 'witness',
  context: ({ input }) => input,
  initial: 'open',
  states: { open: { on: { cosign: { actions: 'decide' } } } },
});
