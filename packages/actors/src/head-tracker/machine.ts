import { record, task, type Durable } from '@pawl/runtime';
import { assertEvent, assign, setup } from 'xstate';
import type { HeadTrackerEvent } from './events';
import type { HeadTrackerState } from './model';
import { add, type Addition, type Revision } from './observations';
import { step, type SteppingPorts } from './step';

/** How long before a source that could not be fetched is asked for again. */
const REFETCH_MS = 5000;

export interface HeadTrackerPorts extends SteppingPorts {
  /** Asks a chain's monitor for a block from before its anchor, which comes back as an addition. */
  wantSource(chain: string, block: number): void;
}

interface Report {
  readonly chain: string;
  /** Called once what follows from the report is durable. */
  readonly reply: (done: null) => void;
}
type Revised = Report & { readonly revision: Revision };

export type HeadTrackerMessage =
  /** A sequenced chain sealed or settled a block. */
  | { readonly type: 'moved' }
  | (Report & { readonly type: 'add'; readonly addition: Addition })
  | (Revised & { readonly type: 'revise' });

type Input = Durable<HeadTrackerState, HeadTrackerEvent, HeadTrackerPorts>;
type Context = Input & {
  readonly followedDue: boolean;
  readonly report: Revised | null;
  readonly unfinished: boolean;
};

/** Keeps six heads for every chain. It is one actor, so that a rewind and all that it drags along are one commit. */
export const headTrackerMachine = setup({
  types: {} as { input: Input; context: Context; events: HeadTrackerMessage },
  actors: { step: task((context: Context) => step(context)) },
  guards: {
    unfinished: ({ context }) => context.unfinished,
    followedDue: ({ context }) => context.followedDue,
  },
  actions: {
    store: record(({ context, event }) => {
      assertEvent(event, 'add');
      return { events: add(context.state, event.chain, event.addition), effect: () => event.reply(null) };
    }),
  },
}).createMachine({
  id: 'head-tracker',
  // A chain may have been added to the config, or the last process may have ended between two steps.
  context: ({ input }) => ({ ...input, followedDue: true, report: null, unfinished: false }),
  on: {
    moved: '.updating',
    add: { target: '.updating', actions: ['store', assign({ followedDue: true })] },
    revise: { target: '.updating', actions: assign({ followedDue: true, report: ({ event }) => event }) },
  },
  initial: 'updating',
  states: {
    updating: {
      tags: 'busy',
      invoke: {
        src: 'step',
        input: ({ context }) => context,
        onDone: {
          target: 'idle',
          actions: [
            record(({ context: { ports, report }, event: { output } }) => ({
              events: output.events,
              effect() {
                report?.reply(null);
                for (const { chain, block } of output.unfetched) ports.wantSource(chain, block);
              },
            })),
            assign(({ event: { output } }) => ({
              report: null,
              unfinished: output.unfinished,
              followedDue: output.unfinished || output.unfetched.length > 0,
            })),
          ],
        },
      },
    },
    idle: {
      always: [
        { guard: 'unfinished', target: 'catchingUp' },
        { guard: 'followedDue', target: 'awaitingSource' },
      ],
    },
    // The pause lets the mailbox in between two steps.
    catchingUp: { after: { 0: 'updating' } },
    awaitingSource: { after: { [REFETCH_MS]: 'updating' } },
  },
});
