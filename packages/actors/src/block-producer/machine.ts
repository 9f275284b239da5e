import { record, task, type Durable } from '@pawl/runtime';
import { and, assign, enqueueActions, or, setup } from 'xstate';
import type { RunStop } from './app-port';
import type { BlockProducerEvent } from './events';
import { extendBlock, isFull, type Extension } from './extend';
import { emptyBlock, executedTo, type BlockProducerState } from './model';
import { nextOpening, type OpeningPorts } from './open';
import { sealPending, type SealingPorts } from './seal';

const STALL_RETRY_MS = 1000;
/** How long a drain waits for the run in hand. None of it was shown, so giving it up breaks no promise. */
const DRAIN_PATIENCE_MS = 3000;

export interface BlockProducerPorts extends OpeningPorts, SealingPorts {
  readonly timeMs: number;
  /** Without an app, how long transactions gather before more of them join the block. */
  readonly groupingPauseMs: number;
  /** If set, why no new block may open. One that was left pending is still sealed. */
  readonly hold: string | null;
  onStall(detail: string): void;
}

export type BlockProducerMessage =
  | { readonly type: 'sequenced' }
  /** Seal everything below `end` without waiting for a deadline. */
  | { readonly type: 'flush'; readonly end: number }
  /** Seal what has executed, and execute no more. The reply comes once that is durable. */
  | { readonly type: 'drain'; readonly reply: (drained: null) => void }
  | { readonly type: 'giveUp' };

type Input = Durable<BlockProducerState, BlockProducerEvent, BlockProducerPorts>;

interface Context extends Input {
  readonly flushTo: number;
  readonly onDrained: ((drained: null) => void) | null;
  /** Why execution is stalled or held, for the node's status. */
  readonly trouble: string | null;
  /** These three are about the pending block. None is stored, since a restart seals it at once. */
  readonly openedAt: number;
  readonly due: boolean;
  readonly stop: RunStop['kind'];
}

interface Execution extends Extension {
  readonly events: readonly BlockProducerEvent[];
}

/** A block opens only together with its first results. */
async function nextRun({ state, ports }: Context): Promise<Execution> {
  if (state.pending) {
    const extension = await extendBlock(state.pending, ports);
    return { ...extension, events: extension.executed ? [extension.executed] : [] };
  }
  const opened = await nextOpening(state, ports);
  const extension = await extendBlock(emptyBlock(state, opened), ports, opened.setupWrites);
  return { ...extension, events: extension.executed ? [opened, extension.executed] : [] };
}

const waiting = ({ state, ports }: Context): number => ports.txs.size() - executedTo(state);

const machine = setup({
  types: {} as { input: Input; context: Context; events: BlockProducerMessage },
  actors: {
    genesis: task(({ state, ports }: Context) => nextOpening(state, ports)),
    run: task(nextRun),
    seal: task(({ state, ports }: Context) => sealPending(state, ports)),
  },
  guards: {
    pending: ({ context }) => context.state.pending !== null,
    noGenesis: ({ context }) => context.state.latest === null,
    noApp: ({ context }) => context.ports.app === null,
    held: ({ context }) => context.ports.hold !== null,
    anyWaiting: ({ context }) => waiting(context) > 0,
    stalled: ({ context }) => context.stop === 'stalled',
    draining: ({ context }) => context.onDrained !== null,
    due: ({ context }) => context.due,
    full: ({ context: { state, ports, stop } }) =>
      stop === 'block_full' || (state.pending !== null && isFull(state.pending, ports.config)),
    flushing: ({ context: { state, flushTo } }) => flushTo > (state.latest?.end ?? 0),
    flushExecuted: ({ context: { state, flushTo } }) => flushTo <= executedTo(state),
    closing: or(['full', 'due', 'draining', and(['flushing', 'flushExecuted'])]),
    blockWaiting: ({ context }) => waiting(context) >= context.ports.config.maxTxs,
  },
  actions: {
    recordRun: enqueueActions(({ context, enqueue }, { events, executed, part, stop }: Execution) => {
      const effect = stop.kind === 'stalled' ? () => context.ports.onStall(stop.detail) : undefined;
      enqueue(record(() => ({ events, effect })));
      enqueue.assign({ stop: stop.kind, trouble: stop.kind === 'stalled' ? stop.detail : null });
      if (executed) enqueue(() => context.ports.parts.add(executed, part));
    }),
  },
  delays: {
    groupingPause: ({ context }) => context.ports.groupingPauseMs,
    // Never longer than the setting, in case the clock was set back.
    blockTime: ({ context: { ports, openedAt } }) =>
      Math.min(Math.max(0, openedAt + ports.timeMs - ports.now()), ports.timeMs),
  },
});

/** Runs the app over the order, a run at a time, and seals the results into signed blocks. */
export const blockProducerMachine = machine.createMachine({
  id: 'block-producer',
  context: ({ input }) => ({
    ...input,
    flushTo: 0,
    onDrained: null,
    trouble: null,
    openedAt: 0,
    due: false,
    stop: 'done',
  }),
  on: {
    sequenced: {},
    flush: { actions: assign({ flushTo: ({ context, event }) => Math.max(context.flushTo, event.end) }) },
    drain: {
      actions: enqueueActions(({ event, enqueue }) => {
        enqueue.assign(() => ({ onDrained: event.reply }));
        enqueue.raise({ type: 'giveUp' }, { delay: DRAIN_PATIENCE_MS });
      }),
    },
  },
  initial: 'idle',
  states: {
    idle: {
      always: [
        // Recovery: a block that was left pending is sealed as it is, before anything executes.
        { guard: 'pending', target: 'sealing' },
        { guard: 'draining', target: 'drained' },
        { guard: 'noGenesis', target: 'genesis' },
        { guard: 'held', target: 'held' },
        { guard: 'anyWaiting', target: 'opening' },
      ],
    },
    held: {
      entry: assign({ trouble: ({ context }) => context.ports.hold }),
      always: { guard: 'draining', target: 'idle' },
    },
    genesis: {
      invoke: {
        src: 'genesis',
        input: ({ context }) => context,
        onDone: { target: 'sealing', actions: record(({ event }) => ({ events: [event.output] })) },
      },
      on: { giveUp: 'idle' },
    },
    opening: {
      entry: assign({ openedAt: ({ context }) => context.ports.now(), due: false }),
      invoke: {
        src: 'run',
        input: ({ context }) => context,
        onDone: [
          {
            guard: ({ event }) => event.output.events.length > 0,
            target: 'open',
            actions: { type: 'recordRun', params: ({ event }) => event.output },
          },
          { target: 'stalled', actions: { type: 'recordRun', params: ({ event }) => event.output } },
        ],
      },
      on: { giveUp: 'idle' },
    },
    stalled: {
      always: { guard: 'draining', target: 'idle' },
      after: { [STALL_RETRY_MS]: 'idle' },
    },
    open: {
      after: { blockTime: { actions: assign({ due: true }) } },
      on: { giveUp: 'sealing' },
      initial: 'ran',
      states: {
        ran: {
          always: [{ guard: 'stalled', target: 'stalled' }, { guard: 'noApp', target: 'pausing' }, 'waiting'],
        },
        waiting: {
          always: [
            { guard: 'closing', target: '#block-producer.sealing' },
            { guard: 'anyWaiting', target: 'executing' },
          ],
        },
        executing: {
          invoke: {
            src: 'run',
            input: ({ context }) => context,
            onDone: { target: 'ran', actions: { type: 'recordRun', params: ({ event }) => event.output } },
          },
        },
        pausing: {
          always: { guard: or(['closing', 'flushing', 'blockWaiting']), target: 'waiting' },
          after: { groupingPause: 'waiting' },
        },
        stalled: {
          always: { guard: 'closing', target: 'waiting' },
          after: { [STALL_RETRY_MS]: 'waiting' },
        },
      },
    },
    sealing: {
      invoke: {
        src: 'seal',
        input: ({ context }) => context,
        onDone: { target: 'idle', actions: record(({ event }) => ({ events: [event.output] })) },
      },
    },
    drained: {
      always: {
        guard: 'draining',
        actions: [
          record(({ context: { onDrained } }) => ({ effect: () => onDrained?.(null) })),
          assign({ onDrained: null }),
        ],
      },
    },
  },
});
