import { record, task, type Durable, type Fact } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import type { Readiness } from './sources';

/** A source that has failed or was slow is asked only if no other has caught up with it by then. */
const HESITATION_MS = 500;
const BACK_OFF = { firstMs: 50, maxMs: 5000 };

export interface Step<Event extends Fact> {
  readonly events?: readonly Event[];
  /** Why it cannot go on for now, although its sources are sound. */
  readonly waitsFor?: string;
}

/** One actor's rules for taking over another node's signed word. */
export interface Copier<State, Event extends Fact> {
  readiness(state: State): Readiness;
  /** It records only what is verified. Unless it gives events or waits, it must have changed its `readiness`. */
  step(state: State): Promise<Step<Event>>;
}

export type CopyingMessage = { readonly type: 'copy' };

type Input = Durable<unknown, Fact, Copier<unknown, Fact>>;
type Context = Input & { readonly waits: number; readonly trouble: string | null };

/** What an actor runs on a mirrored chain, where its own machine would decide what the operator has decided. */
export const copyingMachine = setup({
  types: {} as { input: Input; context: Context; events: CopyingMessage },
  actors: { step: task(({ state, ports }: Context) => ports.step(state)) },
  guards: {
    ready: ({ context: { state, ports } }) => ports.readiness(state) === 'ready',
    doubtful: ({ context: { state, ports } }) => ports.readiness(state) === 'doubtful',
    mustWait: ({ context }) => context.trouble !== null,
  },
  delays: {
    hesitation: HESITATION_MS,
    backOff: ({ context }) => Math.min(BACK_OFF.firstMs * 1.5 ** (context.waits - 1), BACK_OFF.maxMs),
  },
}).createMachine({
  id: 'copying',
  context: ({ input }) => ({ ...input, waits: 0, trouble: null }),
  on: { copy: {} },
  initial: 'idle',
  states: {
    idle: {
      always: [
        { guard: 'ready', target: 'copying' },
        { guard: 'doubtful', target: 'hesitating' },
      ],
    },
    hesitating: { always: { guard: 'ready', target: 'copying' }, after: { hesitation: 'copying' } },
    copying: {
      invoke: {
        src: 'step',
        input: ({ context }) => context,
        onDone: {
          target: 'copied',
          actions: [
            record(({ event }) => ({ events: event.output.events })),
            assign(({ context, event: { output } }) => ({
              trouble: output.waitsFor ?? null,
              waits: output.waitsFor === undefined ? 0 : context.waits + 1,
            })),
          ],
        },
      },
    },
    copied: { always: [{ guard: 'mustWait', target: 'waiting' }, 'idle'] },
    waiting: { after: { backOff: 'idle' } },
  },
});
