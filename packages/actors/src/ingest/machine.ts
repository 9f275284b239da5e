import type { Refusal } from '@pawl/protocol';
import { record, task, type Decision, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import { IngestPaused, IngestResumed, type IngestEvent } from './events';
import { handOn, type HandOnPorts } from './hand-on';
import type { IngestState } from './model';
import { firstToFit, receive, receiveAgain, screen } from './screen';
import type { Request, ScreenedRequest, ScreenPorts, Submission } from './screen';

export type IngestPorts = ScreenPorts & HandOnPorts;

/** A request of a user, of the mempool, of the timers or of the inbox. */
export type SubmitType = 'submit' | 'release' | 'fire' | 'deliver';

export type IngestMessage =
  | ({ readonly type: SubmitType } & Submission)
  | { readonly type: 'requeue'; readonly requests: readonly ScreenedRequest[] }
  | { readonly type: 'pause' | 'resume'; readonly reply: (done: null) => void };

type Input = Durable<IngestState, IngestEvent, IngestPorts>;
type Context = Input & { readonly waiting: readonly Request[] };

const PAUSED: Refusal = { code: 'paused', detail: 'the operator has paused this chain' };

/** Finds the ids that are already known, has the app check the others, and proposes requests to the sequencer. */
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
    receive: assign({
      waiting: ({ context, event }) => [...context.waiting, receive(event as Submission, context.ports)],
    }),
    handOn: enqueueActions(({ context: { waiting, ports }, enqueue, self }, closed: Refusal | null) => {
      const unscreened = waiting.findIndex(({ screened }) => !screened);
      const requests = firstToFit(
        unscreened < 0 ? waiting : waiting.slice(0, unscreened),
      ) as ScreenedRequest[];
      // A machine that has crashed or stopped has already failed its requests.
      const requeue = (again: readonly ScreenedRequest[]): void => {
        if (self.getSnapshot().status === 'active') self.send({ type: 'requeue', requests: again });
      };
      enqueue(record(() => ({ effect: () => handOn(requests, closed, ports, requeue) })));
      enqueue.assign({ waiting: waiting.slice(requests.length) });
    }),
  },
}).createMachine({
  id: 'ingest',
  context: ({ input }) => ({ ...input, waiting: [] }),
  on: {
    submit: { actions: 'receive' },
    release: { actions: 'receive' },
    fire: { actions: 'receive' },
    deliver: { actions: 'receive' },
    requeue: {
      actions: assign({
        waiting: ({ context, event }) => [
          ...context.waiting,
          ...event.requests.map((request) => receiveAgain(request, context.ports)),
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
        { guard: 'screened', actions: { type: 'handOn', params: null } },
        { guard: 'anyWaiting', target: 'screening' },
      ],
    },
    // Requests go on even now, because a known id still gets its index. All others are refused.
    paused: {
      always: [
        { guard: 'resumed', target: 'open' },
        { guard: 'screened', actions: { type: 'handOn', params: PAUSED } },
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
