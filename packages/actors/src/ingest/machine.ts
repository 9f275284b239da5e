import type { Frames, Placement, Refusal } from '@pawl/protocol';
import { record, task, type Decision, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import type { Run } from '../sequencer';
import { IngestPaused, IngestResumed, type IngestEvent } from './events';
import type { IngestState } from './model';
import { screen, type ScreenPorts } from './screen';

export interface IngestPorts extends ScreenPorts {
  sequence(run: Run): Promise<'placed' | 'stale'>;
}

interface Submit {
  readonly type: 'submit';
  readonly frames: Frames;
  /** `stale` means that nothing was placed, and the request should simply be sent again. */
  readonly reply: (outcome: Placement | 'stale' | Error) => void;
}

export type IngestMessage =
  Submit | { readonly type: 'pause' | 'resume'; readonly reply: (done: null) => void };

type Input = Durable<IngestState, IngestEvent, IngestPorts>;
type Context = Input & { readonly waiting: readonly Submit[]; readonly inHand: readonly Submit[] };

const PAUSED: Refusal = { code: 'paused', detail: 'the operator has paused this chain' };

/** Gathers requests into runs, finds the ids that are already known, and hands each run to the sequencer. */
export const ingestMachine = setup({
  types: {} as { input: Input; context: Context; events: IngestMessage },
  actors: {
    screen: task(({ inHand, ports }: Context) =>
      screen(
        inHand.map(({ frames }) => frames),
        ports,
      ),
    ),
  },
  guards: {
    paused: ({ context }) => context.state.paused,
    resumed: ({ context }) => !context.state.paused,
    anyWaiting: ({ context }) => context.waiting.length > 0,
  },
  actions: {
    takeWaiting: assign(({ context }) => ({ inHand: context.waiting, waiting: [] })),
    letGo: assign({ inHand: [] }),
  },
}).createMachine({
  id: 'ingest',
  context: ({ input }) => ({ ...input, waiting: [], inHand: [] }),
  on: {
    submit: { actions: assign({ waiting: ({ context, event }) => [...context.waiting, event] }) },
    pause: { actions: record(({ context, event }) => setPaused(true, context.state, event.reply)) },
    resume: { actions: record(({ context, event }) => setPaused(false, context.state, event.reply)) },
  },
  initial: 'open',
  states: {
    open: {
      always: [
        { guard: 'anyWaiting', target: 'screening' },
        { guard: 'paused', target: 'paused' },
      ],
    },
    // Requests are screened even now, because a known id still gets its index.
    paused: {
      always: [
        { guard: 'anyWaiting', target: 'screening' },
        { guard: 'resumed', target: 'open' },
      ],
    },
    // Whatever arrives meanwhile makes up the next run.
    screening: {
      entry: 'takeWaiting',
      invoke: {
        src: 'screen',
        input: ({ context }) => context,
        onDone: {
          target: 'open',
          actions: [
            record(({ context, event }) => ({
              effect: () =>
                handOver({ ...event.output, closed: context.state.paused ? PAUSED : null }, context),
            })),
            'letGo',
          ],
        },
      },
    },
  },
});

function setPaused(paused: boolean, state: IngestState, reply: (done: null) => void): Decision<IngestEvent> {
  const event = paused ? IngestPaused.make({}) : IngestResumed.make({});
  return { events: paused === state.paused ? [] : [event], effect: () => reply(null) };
}

function handOver(run: Run, { inHand, ports }: Context): void {
  ports.sequence(run).then(
    (outcome) =>
      run.requests.forEach(({ placement }, i) =>
        inHand[i]?.reply(outcome === 'placed' ? placement : outcome),
      ),
    (error: Error) => inHand.forEach(({ reply }) => reply(error)),
  );
}
