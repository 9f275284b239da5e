import { task, type Durable } from '@pawl/runtime';
import { enqueueActions, setup } from 'xstate';
import { fetchSource } from './anchor';
import { poll, type PollResult } from './poll';
import { FinalityViolation, inSession, type FollowingPorts } from './session';

const MAX_BACK_OFF_MS = 10_000;
/** One backend on a dead fork can contradict a finalized block, so it takes this many polls to halt. */
const VIOLATIONS_TO_HALT = 4;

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
type Context = Input &
  PollResult & {
    /** Both count from the last poll that succeeded. */
    readonly failures: number;
    readonly violations: number;
  };

const halts = ({ violations }: Context, error: unknown): boolean =>
  error instanceof FinalityViolation && violations + 1 >= VIOLATIONS_TO_HALT;
const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Polls one EVM node, and tells the head-tracker what changed. Whatever that node does holds only this chain. */
export const chainMonitorMachine = setup({
  types: {} as { input: Input; context: Context; events: ChainMonitorMessage },
  actors: {
    poll: task((context: Context, signal) =>
      inSession(context.ports, signal, (session) => poll(session, context)),
    ),
    fetch: task(({ ports, request }: Context & { request: ChainMonitorMessage }, signal) =>
      inSession(ports, signal, (session) => fetchSource(session, request.block)).then(
        () => request.reply(null),
        (error: unknown) => request.reply(messageOf(error)),
      ),
    ),
  },
  guards: { finalityViolated: ({ context }, { error }: { error: unknown }) => halts(context, error) },
  delays: {
    poll: ({ context }) => (context.behind ? 0 : context.ports.pollMs),
    backOff: ({ context: { ports, failures } }) =>
      Math.min(ports.pollMs * 2 ** (failures - 1), Math.max(ports.pollMs, MAX_BACK_OFF_MS)),
  },
  actions: {
    succeed: enqueueActions(({ context, enqueue }, { output }: { output: PollResult }) => {
      if (output.trouble !== context.trouble) enqueue(() => context.ports.onTrouble(output.trouble, false));
      enqueue.assign({ ...output, failures: 0, violations: 0 });
    }),
    fail: enqueueActions(({ context, enqueue }, { error }: { error: unknown }) => {
      const [trouble, halted] = [messageOf(error), halts(context, error)];
      if (trouble !== context.trouble || halted) enqueue(() => context.ports.onTrouble(trouble, halted));
      const violations = context.violations + (error instanceof FinalityViolation ? 1 : 0);
      enqueue.assign({ trouble, failures: context.failures + 1, violations });
    }),
    refuse: ({ context, event }) => event.reply(context.trouble),
  },
}).createMachine({
  id: 'chain-monitor',
  context: ({ input }) => ({
    ...input,
    trouble: null,
    behind: false,
    unresolvedSince: null,
    failures: 0,
    violations: 0,
  }),
  initial: 'polling',
  states: {
    polling: {
      tags: 'busy',
      invoke: {
        src: 'poll',
        input: ({ context }) => context,
        onDone: { target: 'waiting', actions: { type: 'succeed', params: ({ event }) => event } },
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
