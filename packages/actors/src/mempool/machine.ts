import type { Placement } from '@pawl/protocol';
import { task, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import { Pool, type PoolSettings, type Release } from './pool';
import type { Arrival } from './windows';

export interface MempoolPorts {
  readonly settings: PoolSettings;
  readonly size: () => number;
  /** Milliseconds that never jump. */
  now(): number;
  sequence(release: Release): Promise<Placement>;
  /** Hears of the pool that each start of the machine makes. */
  onPool(pool: Pool): void;
}

export type MempoolMessage = { readonly type: 'add' } & Arrival;

type Input = Durable<null, never, MempoolPorts>;
type Context = Input & { readonly pool: Pool };

/** Only one release is on its way at a time, so each knows what became of the nonces in the last. */
async function release({ pool, ports }: Context): Promise<void> {
  const next = pool.release(ports.now());
  next.settle(await ports.sequence(next).catch((error: Error) => error));
}

/** Orders checked transactions by priority and nonce before they are sequenced, and holds those that come too early. */
export const mempoolMachine = setup({
  types: {} as { input: Input; context: Context; events: MempoolMessage },
  actors: { release: task(release) },
  guards: {
    anyWaiting: ({ context }) => context.pool.nextDeadline < Infinity,
    windowClosed: ({ context: { pool, ports } }) => pool.windows.nextCloseAt <= ports.now(),
  },
  // These change the pool in an `assign`, so that the guards of the same step see the change.
  actions: {
    add: assign(({ context: { pool, ports }, event }) => (pool.windows.add(event, ports.now()), {})),
    dropOverdue: assign(({ context: { pool, ports } }) => (pool.held.dropDue(ports.now()), {})),
  },
  delays: { deadline: ({ context: { pool, ports } }) => Math.ceil(pool.nextDeadline - ports.now()) },
}).createMachine({
  id: 'mempool',
  context: ({ input }) => ({ ...input, pool: new Pool(input.ports.settings, input.ports.size) }),
  entry: ({ context }) => context.ports.onPool(context.pool),
  on: { add: { target: '.idle', actions: 'add' } },
  initial: 'idle',
  states: {
    idle: {
      entry: 'dropOverdue',
      always: [
        { guard: 'windowClosed', target: 'releasing' },
        { guard: 'anyWaiting', target: 'waiting' },
      ],
    },
    waiting: { after: { deadline: 'idle' } },
    releasing: {
      on: { add: { actions: 'add' } },
      invoke: { src: 'release', input: ({ context }) => context, onDone: 'idle' },
    },
  },
});
