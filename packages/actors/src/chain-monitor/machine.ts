import { task, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import { fetchSource, poll } from './poll';
import { FinalityViolation, type FollowingPorts } from './session';

const MAX_BACK_OFF_MS = 10_000;

export interface ChainMonitorPorts extends FollowingPorts {
  readonly pollMs: number;
  /** Called when the trouble changes, and with null when it is over. */
  onTrouble(trouble: string | null, halted: boolean): void;
}

export interface ChainMonitorMessage {
  /** Store this block from before the anchor. */
  readonly type: 'fetch';
  readonly block: number;
  readonly reply: (failure: string | null) => void;
}

type Input = Durable<null, never, ChainMonitorPorts>;
type Context = Input & {
  readonly trouble: string | null;
  readonly failures: number;
  readonly behind: boolean;
};

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Polls one EVM node, and tells the head-tracker what changed. Whatever that node does holds only this chain. */
export const chainMonitorMachine = setup({
  types: {} as { input: Input; context: Context; events: ChainMonitorMessage },
  actors: {
    poll: task(({ ports, failures }: Context, signal) => poll({ ...ports, signal }, failures)),
    fetch: task(({ ports, request }: Context & { request: ChainMonitorMessage }, signal) =>
      fetchSource({ ...ports, signal }, request.block).then(
        () => request.reply(null),
        (error: unknown) => request.reply(messageOf(error)),
      ),
    ),
  },
  guards: { finalityViolated: (_, { error }: { error: unknown }) => error instanceof FinalityViolation },
  delays: {
    poll: ({ context }) => (context.behind ? 0 : context.ports.pollMs),
    backOff: ({ context: { ports, failures } }) =>
      Math.min(ports.pollMs * 2 ** (failures - 1), Math.max(ports.pollMs, MAX_BACK_OFF_MS)),
  },
  actions: {
    succeed: enqueueActions(({ context, enqueue }) => {
      if (context.trouble !== null) enqueue(() => context.ports.onTrouble(null, false));
      enqueue.assign({ trouble: null, failures: 0 });
    }),
    fail: enqueueActions(({ context, enqueue }, { error }: { error: unknown }) => {
      const trouble = messageOf(error);
      if (trouble !== context.trouble)
        enqueue(() => context.ports.onTrouble(trouble, error instanceof FinalityViolation));
      enqueue.assign({ trouble, failures: context.failures + 1 });
    }),
    refuse: ({ context, event }) => event.reply(context.trouble),
  },
}).createMachine({
  id: 'chain-monitor',
  context: ({ input }) => ({ ...input, trouble: null, failures: 0, behind: false }),
  initial: 'polling',
  states: {
    polling: {
      tags: 'busy',
      invoke: {
        src: 'poll',
        input: ({ context }) => context,
        onDone: {
          target: 'waiting',
          actions: ['succeed', assign({ behind: ({ event }) => event.output === 'behind' })],
        },
        onError: [
          {
            guard: { type: 'finalityViolated', params: ({ event }) => event },
            target: 'halted',
            actions: { type: 'fail', params: ({ event }) => event },
          },
          { target: 'backingOff', actions: { type: 'fail', params: ({ event }) => event } },
        ],
      },
    },
    waiting: { after: { poll: 'polling' }, on: { fetch: 'fetchingSource' } },
    fetchingSource: {
      tags: 'busy',
      // A poll follows each, so that requests cannot keep the chain from being followed.
      invoke: {
        src: 'fetch',
        input: ({ context, event }) => ({ ...context, request: event }),
        onDone: 'polling',
      },
    },
    backingOff: { after: { backOff: 'polling' }, on: { fetch: { actions: 'refuse' } } },
    halted: { tags: 'failed', on: { fetch: { actions: 'refuse' } } },
  },
});
