import type { Frames, Placement, Refusal } from '@pawl/protocol';
import { record, task, type Decision, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import type { Proposal, Screened } from '../sequencer/place';
import { IngestPaused, IngestResumed, type IngestEvent } from './events';
import type { IngestState } from './model';
import { firstToFit, receive, screen, type Reply, type Request, type ScreenPorts } from './screen';

export interface IngestPorts extends ScreenPorts {
  sequence(proposal: Proposal): Promise<readonly Placement[] | 'stale'>;
}

export type IngestMessage =
  | { readonly type: 'submit'; readonly frames: Frames; readonly reply: Reply }
  | { readonly type: 'pause' | 'resume'; readonly reply: (done: null) => void };

type Input = Durable<IngestState, IngestEvent, IngestPorts>;
type Context = Input & { readonly waiting: readonly Request[] };

const PAUSED: Refusal = { code: 'paused', detail: 'the operator has paused this chain' };

/** Finds the ids that are already known, and proposes requests to the sequencer in the order in which they came. */
export const ingestMachine = setup({
  types: {} as { input: Input; context: Context; events: IngestMessage },
  actors: { screen: task(({ waiting, ports }: Context) => screen(firstToFit(waiting), ports)) },
  guards: {
    paused: ({ context }) => context.state.paused,
    resumed: ({ context }) => !context.state.paused,
    screened: ({ context }) => Boolean(context.waiting[0]?.screened),
    anyWaiting: ({ context }) => context.waiting.length > 0,
  },
  actions: {
    propose: enqueueActions(({ context: { waiting, ports }, enqueue }, closed: Refusal | null) => {
      const unscreened = waiting.findIndex(({ screened }) => !screened);
      const requests = firstToFit(unscreened < 0 ? waiting : waiting.slice(0, unscreened));
      enqueue(record(() => ({ effect: () => propose(requests, closed, ports) })));
      enqueue.assign({ waiting: waiting.slice(requests.length) });
    }),
  },
}).createMachine({
  id: 'ingest',
  context: ({ input }) => ({ ...input, waiting: [] }),
  on: {
    submit: {
      actions: assign({
        waiting: ({ context, event }) => [
          ...context.waiting,
          receive(event.frames, event.reply, context.ports),
        ],
      }),
    },
    pause: { actions: record(({ context, event }) => setPaused(true, context.state, event.reply)) },
    resume: { actions: record(({ context, event }) => setPaused(false, context.state, event.reply)) },
  },
  initial: 'open',
  states: {
    open: {
      always: [
        { guard: 'paused', target: 'paused' },
        { guard: 'screened', actions: { type: 'propose', params: null } },
        { guard: 'anyWaiting', target: 'screening' },
      ],
    },
    // Requests go on even now, because a known id still gets its index. All others are refused.
    paused: {
      always: [
        { guard: 'resumed', target: 'open' },
        { guard: 'screened', actions: { type: 'propose', params: PAUSED } },
        { guard: 'anyWaiting', target: 'screening' },
      ],
    },
    screening: {
      invoke: {
        src: 'screen',
        input: ({ context }) => context,
        onDone: {
          target: 'open',
          actions: assign({
            waiting: ({ context, event: { output } }) => [...output, ...context.waiting.slice(output.length)],
          }),
        },
      },
    },
  },
});

function setPaused(paused: boolean, state: IngestState, reply: (done: null) => void): Decision<IngestEvent> {
  const event = paused ? IngestPaused.make({}) : IngestResumed.make({});
  return { events: paused === state.paused ? [] : [event], effect: () => reply(null) };
}

function propose(requests: readonly Request[], closed: Refusal | null, ports: IngestPorts): void {
  const screened = requests.map((request) => request.screened as Screened);
  // The first request's look-up began first.
  ports.sequence({ requests: screened, lookedUpAt: requests[0]?.lookedUpAt ?? 0, closed }).then(
    (outcome) =>
      requests.forEach(({ reply }, i) => reply(outcome === 'stale' ? outcome : (outcome[i] as Placement))),
    (error: Error) => requests.forEach(({ reply }) => reply(error)),
  );
}
