import { record, task, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import type { BlockLogEvent } from './events';
import type { BlockLogState } from './model';
import { loggableTo, signNextEntries, type SigningPorts } from './sign';

const RECHECK_MS = 250;

export interface BlockLogPorts extends SigningPorts {
  /** Why the log may not begin: a member of the cluster could not read its events. */
  obstacle(): string | null;
  /** Resolves once all that was recorded so far is durable, so that signing cannot outrun the disk. */
  durable(): Promise<void>;
}

/** `advanced`: a block was sealed, or the state tree has something new to offer. */
export type BlockLogMessage = { readonly type: 'advanced' };

type Input = Durable<BlockLogState, BlockLogEvent, BlockLogPorts>;
type Context = Input & { readonly trouble: string | null };

/** Gives each sealed block an entry in the block log, with a state root where the tree has one, and signs the log. */
export const blockLogMachine = setup({
  types: {} as { input: Input; context: Context; events: BlockLogMessage },
  actors: {
    sign: task(({ state, ports }: Context) => ports.durable().then(() => signNextEntries(state, ports))),
  },
  guards: {
    mayBegin: ({ context }) => context.trouble === null,
    anyLoggable: ({ context }) => loggableTo(context.ports) > context.state.signedSize,
  },
  actions: {
    readObstacle: assign({
      trouble: ({ context: { state, ports } }) => (state.checkpoint === null ? ports.obstacle() : null),
    }),
  },
}).createMachine({
  id: 'block-log',
  context: ({ input }) => ({ ...input, trouble: null }),
  on: { advanced: {} },
  initial: 'starting',
  states: {
    starting: {
      entry: 'readObstacle',
      always: { guard: 'mayBegin', target: 'idle' },
      after: { [RECHECK_MS]: { target: 'starting', reenter: true } },
    },
    idle: { always: { guard: 'anyLoggable', target: 'signing' } },
    signing: {
      tags: 'busy',
      invoke: {
        src: 'sign',
        input: ({ context }) => context,
        onDone: { target: 'idle', actions: record(({ event }) => ({ events: [event.output ?? []].flat() })) },
      },
    },
  },
});
