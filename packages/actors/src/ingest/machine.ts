import type { Frames, Placement, Refusal } from '@pawl/protocol';
import { record, task, type Decision, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import type { Run } from '../sequencer';
import { IngestPaused, IngestResumed, type IngestEvent } from './events';
import type { IngestState } from './model';
import { identify, needsScreening, screen, type Identified, type ScreenPorts } from './screen';

export interface IngestPorts extends ScreenPorts {
  sequence(run: Run): Promise<'placed' | 'stale'>;
}

/** `stale` means that nothing was placed, and the request should simply be sent again. */
type Reply = (outcome: Placement | 'stale' | Error) => void;

export type IngestMessage =
  | { readonly type: 'submit'; readonly frames: Frames; readonly reply: Reply }
  | { readonly type: 'pause' | 'resume'; readonly reply: (done: null) => void };

type Request = Identified & { readonly reply: Reply };
type Input = Durable<IngestState, IngestEvent, IngestPorts>;
type Context = Input & { readonly waiting: readonly Request[]; readonly inHand: readonly Request[] };

/** A run is one commit, so it takes no more requests once it is this large. */
const FULL_RUN_BYTES = 3 * 1024 * 1024;

const PAUSED: Refusal = { code: 'paused', detail: 'the operator has paused this chain' };

/** Gathers requests into runs, finds the ids that are already known, and hands each run to the sequencer. */
export const ingestMachine = setup({
  types: {} as { input: Input; context: Context; events: IngestMessage },
  actors: { screen: task(({ inHand, ports }: Context) => screen(inHand, ports)) },
  guards: {
    paused: ({ context }) => context.state.paused,
    resumed: ({ context }) => !context.state.paused,
    anyWaiting: ({ context }) => context.waiting.length > 0,
  },
  actions: {
    takeWaiting: assign(({ context: { waiting } }) => {
      const count = countForRun(waiting);
      return { inHand: waiting.slice(0, count), waiting: waiting.slice(count) };
    }),
    handOver: record(({ context }) => ({ effect: () => handOver(context.inHand, context) })),
    letGo: assign({ inHand: [] }),
  },
}).createMachine({
  id: 'ingest',
  context: ({ input }) => ({ ...input, waiting: [], inHand: [] }),
  on: {
    submit: {
      actions: enqueueActions(({ context, event, enqueue }) => {
        const { waiting, inHand, ports } = context;
        const request = { ...identify(event.frames, ports), reply: event.reply };
        // It goes straight on if it needs no I/O and would overtake nothing.
        if (waiting.length + inHand.length > 0 || needsScreening(request, ports))
          enqueue.assign({ waiting: [...waiting, request] });
        else enqueue(record(() => ({ effect: () => handOver([request], context) })));
      }),
    },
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
        onDone: { target: 'open', actions: ['handOver', 'letGo'] },
      },
    },
  },
});

function countForRun(waiting: readonly Request[]): number {
  let bytes = 0;
  return (
    waiting.findIndex(({ frames }) => (bytes += frames.bytes.length) >= FULL_RUN_BYTES) + 1 || waiting.length
  );
}

function setPaused(paused: boolean, state: IngestState, reply: (done: null) => void): Decision<IngestEvent> {
  const event = paused ? IngestPaused.make({}) : IngestResumed.make({});
  return { events: paused === state.paused ? [] : [event], effect: () => reply(null) };
}

function handOver(requests: readonly Request[], { state, ports }: Context): void {
  // The first request's look-up began first.
  const run = { requests, lookedUpAt: requests[0]?.lookedUpAt ?? 0, closed: state.paused ? PAUSED : null };
  ports.sequence(run).then(
    (outcome) =>
      requests.forEach(({ reply, placement }) => reply(outcome === 'placed' ? placement : outcome)),
    (error: Error) => requests.forEach(({ reply }) => reply(error)),
  );
}
