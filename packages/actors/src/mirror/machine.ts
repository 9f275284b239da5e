import { record, rootMessage, task, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import { ChainTakenOver, MirrorStarted, type MirrorEvent } from './events';
import type { MirrorState } from './model';

const SAVE_RETRY_MS = 5000;

export interface WatchPorts {
  readonly pollMs: number;
  /** Halts the chain if an earlier start has left proof of a second history. */
  loadEvidence(): Promise<void>;
  poll(): Promise<void>;
  /** What the operator was caught at, or null. */
  finding(): string | null;
  /** Resolves with where the evidence is kept. */
  saveEvidence(): Promise<string>;
}

/** `changed`: the chain may have halted. `hurry`: a witness request shows that the operator has more. */
export type MirrorMessage = { readonly type: 'changed' | 'hurry' };

/** Null on a chain that was a copy, and that this node now sequences. */
type Input = Durable<MirrorState, MirrorEvent, WatchPorts | null>;
type Context = Input & { readonly trouble: string | null };

const watch = ({ ports }: Context): WatchPorts => ports as WatchPorts;
const input = ({ context }: { context: Context }): Context => context;

/** Watches the sources of a mirrored chain, and halts the chain when its operator is caught. Other actors do the copying. */
export const mirrorMachine = setup({
  types: {} as { input: Input; context: Context; events: MirrorMessage },
  actors: {
    loadEvidence: task((context: Context) => watch(context).loadEvidence()),
    poll: task((context: Context) => watch(context).poll()),
    saveEvidence: task((context: Context) => watch(context).saveEvidence()),
  },
  guards: {
    mirrored: ({ context }) => context.ports !== null,
    caught: ({ context }) => watch(context).finding() !== null,
  },
  actions: {
    begin: record(({ context }) => ({ events: context.state.isCopy ? [] : [MirrorStarted.make({})] })),
    takeOver: record(({ context }) => ({ events: context.state.isCopy ? [ChainTakenOver.make({})] : [] })),
    noteHalt: assign({
      trouble: ({ context }, evidence: string) => `halted, since ${watch(context).finding()}. ${evidence}`,
    }),
  },
  delays: { poll: ({ context }) => watch(context).pollMs, retry: SAVE_RETRY_MS },
}).createMachine({
  id: 'mirror',
  context: ({ input }) => ({ ...input, trouble: null }),
  on: { changed: {} },
  initial: 'starting',
  states: {
    starting: {
      always: [
        { guard: 'mirrored', target: 'loading', actions: 'begin' },
        { target: 'tookOver', actions: 'takeOver' },
      ],
    },
    loading: { invoke: { src: 'loadEvidence', input, onDone: 'watching' } },
    watching: {
      always: { guard: 'caught', target: 'halting' },
      on: { hurry: { target: '.polling', reenter: true } },
      initial: 'polling',
      states: {
        // A source that is slow is left to answer when it will, while the others are asked again.
        polling: {
          invoke: { src: 'poll', input, onDone: 'resting' },
          after: { poll: { target: 'polling', reenter: true } },
        },
        resting: { after: { poll: 'polling' } },
      },
    },
    halting: {
      invoke: {
        src: 'saveEvidence',
        input,
        onDone: {
          target: 'halted',
          actions: { type: 'noteHalt', params: ({ event }) => `The evidence is in ${event.output}` },
        },
        onError: {
          target: 'unsaved',
          actions: {
            type: 'noteHalt',
            params: ({ event }) => `The evidence is not saved: ${rootMessage(event.error)}`,
          },
        },
      },
    },
    unsaved: { tags: 'failed', after: { retry: 'halting' } },
    halted: { tags: 'failed' },
    tookOver: {},
  },
});
