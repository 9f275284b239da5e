import { record, task, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import { BatchOpened, type BatchMakerEvent } from './events';
import type { BatchMakerState } from './model';
import { signNextBatch, type SigningPorts } from './sign';

export interface BatchMakerPorts extends SigningPorts {
  readonly maxDelayMs: number;
}

export type BatchMakerMessage =
  | { readonly type: 'sequenced' }
  /** Batch everything below `end` without waiting for a deadline. */
  | { readonly type: 'flush'; readonly end: number };

type Input = Durable<BatchMakerState, BatchMakerEvent, BatchMakerPorts>;
type Context = Input & { readonly flushTo: number };

const unbatched = ({ state, ports }: Context): number => ports.txs.size() - state.frontier.size;

/** Cuts the order into signed, linked batches: when one is full, or its deadline has come. */
export const batchMakerMachine = setup({
  types: {} as { input: Input; context: Context; events: BatchMakerMessage },
  actors: { sign: task(({ state, ports }: Context) => signNextBatch(state, ports)) },
  guards: {
    noGenesis: ({ context }) => context.state.latest === null,
    opened: ({ context }) => context.state.deadline !== null,
    anyUnbatched: ({ context }) => unbatched(context) > 0,
    full: ({ context }) => unbatched(context) >= context.ports.maxTxs,
    flushing: ({ context }) => context.flushTo > context.state.frontier.size,
  },
  delays: {
    // Never longer than the setting, in case that was lowered or the clock was set back.
    deadline: ({ context: { state, ports } }) =>
      Math.min(Math.max(0, (state.deadline ?? 0) - ports.now()), ports.maxDelayMs),
  },
  actions: {
    open: record(({ context: { ports } }) => ({
      events: [BatchOpened.make({ deadline: ports.now() + ports.maxDelayMs })],
    })),
  },
}).createMachine({
  id: 'batch-maker',
  context: ({ input }) => ({ ...input, flushTo: 0 }),
  on: {
    sequenced: {},
    flush: { actions: assign({ flushTo: ({ event }) => event.end }) },
  },
  initial: 'idle',
  states: {
    idle: {
      always: [
        { guard: 'noGenesis', target: 'signing' },
        { guard: 'opened', target: 'open' },
        { guard: 'anyUnbatched', target: 'open', actions: 'open' },
      ],
    },
    open: {
      always: [
        { guard: 'full', target: 'signing' },
        { guard: 'flushing', target: 'signing' },
      ],
      after: { deadline: 'signing' },
    },
    signing: {
      tags: 'busy',
      invoke: {
        src: 'sign',
        input: ({ context }) => context,
        onDone: { target: 'idle', actions: record(({ event }) => ({ events: [event.output] })) },
      },
    },
  },
});
