import { rootMessage, task, type Durable } from '@pawl/runtime';
import type { Manifest } from '@pawl/state-tree';
import { assign, raise, setup } from 'xstate';
import type { RootOffer } from '../block-log/sign';
import type { Target, TreeKeeper } from './keeper';
import { LULL_MS, MAX_WAIT_MS, PATIENCE_MS, RETRY_MS, SAVE_EVERY_MS } from './pacing';

export interface StateTreePorts {
  /** The pause after a round that took this long. */
  restMs(roundMs: number): number;
  readonly tree: Pick<TreeKeeper, 'load' | 'build' | 'advance'>;
  /** The newest block that needs a root. */
  target(): Target | null;
  /** The number of the first block that has no entry in the block log. */
  loggedTo(): number;
  /** Keeps the tree as it is now readable for proofs, until the signal aborts. */
  holdForProofs(signal: AbortSignal): Promise<void>;
  isSaved(): boolean;
  save(signal: AbortSignal): Promise<void>;
  /** Tells the block log which entry to hold back. Null says that the tree is stalled, and holds nothing back. */
  offer(offer: RootOffer | null): void;
  onTrouble(trouble: string): void;
  monotonic(): number;
}

/** `advanced`: a block was sealed, or logged. The machine tells itself of a `lull`. */
export type StateTreeMessage = { readonly type: 'advanced' | 'lull' };

type Input = Durable<null, never, StateTreePorts>;

interface Context extends Input {
  readonly manifest: Manifest;
  /** Of the latest round. */
  readonly target: Target;
  readonly beganAt: number;
  /** During a rest: the block whose entry waits. */
  readonly newest: number | undefined;
  /** While this is set, no entry of the block log waits for the tree. */
  readonly trouble: string | null;
}

const NOTHING_YET: Omit<Context, keyof Input> = {
  manifest: { block: -1, end: 0, reach: -1, scan: null, root: null },
  target: { block: -1, root: null },
  beganAt: 0,
  newest: undefined,
  trouble: null,
};

function isDue({ manifest, ports }: Context): boolean {
  const { block = -Infinity, isRequired = false } = ports.target() ?? {};
  return block < manifest.reach ? isRequired : block > manifest.block || manifest.root === null;
}

function reserve(
  { ports, manifest: { block, root }, trouble }: Context,
  reserved: RootOffer['reserved'],
): void {
  ports.offer({
    reserved: trouble === null ? reserved : null,
    newest: root === null ? null : { block, root },
  });
}

const input = ({ context }: { context: Context }): Context => context;
const keepManifest = {
  type: 'keepManifest',
  params: ({ event }: { event: { output: Manifest } }) => event.output,
} as const;
const onError = {
  target: '#state-tree.stalled',
  actions: {
    type: 'noteTrouble',
    params: ({ event }: { event: { error: unknown } }) => rootMessage(event.error),
  },
} as const;
const noteDelay = { type: 'noteTrouble', params: `a round has taken over ${PATIENCE_MS / 1000} s` } as const;

/** Keeps the state tree behind the blocks. Each round takes all blocks since the last, and gives the newest a root. */
export const stateTreeMachine = setup({
  types: {} as { input: Input; context: Context; events: StateTreeMessage },
  actors: {
    load: task(({ ports }: Context, signal) => ports.tree.load(signal)),
    build: task(({ ports, manifest }: Context, signal) => ports.tree.build(manifest, signal)),
    advance: task(({ ports, manifest, target }: Context, signal) =>
      ports.tree.advance(manifest, target, signal),
    ),
    holdForProofs: task(({ ports }: Context, signal) => ports.holdForProofs(signal)),
    save: task(({ ports }: Context, signal) => ports.save(signal)),
  },
  guards: {
    unbuilt: ({ context }) => context.manifest.scan !== null,
    due: ({ context }) => isDue(context),
    newerBlock: ({ context }) => context.ports.target()?.block !== context.newest,
    recovered: ({ context }) => context.trouble !== null,
    logged: ({ context }) => context.ports.loggedTo() > context.manifest.block,
    unsaved: ({ context }) => !context.ports.isSaved(),
  },
  actions: {
    keepManifest: assign({ manifest: (_, manifest: Manifest) => manifest }),
    chooseTarget: assign(({ context: { ports } }) => ({
      target: ports.target() as Target,
      beganAt: ports.monotonic(),
    })),
    noteNewest: assign({ newest: ({ context }) => context.ports.target()?.block }),
    noteTrouble: assign({ trouble: (_, cause: string) => `blocks go without state roots: ${cause}` }),
    clearTrouble: assign({ trouble: null }),
    reportTrouble: ({ context }) => context.ports.onTrouble(context.trouble as string),
    reserveLast: ({ context }) => reserve(context, 'last'),
    reserveTarget: ({ context }) => reserve(context, context.target.block),
    reserveNone: ({ context }) => reserve(context, null),
    withdraw: ({ context }) => context.ports.offer(null),
  },
  delays: {
    patience: PATIENCE_MS,
    retry: RETRY_MS,
    maxWait: MAX_WAIT_MS,
    lull: LULL_MS,
    saveEvery: SAVE_EVERY_MS,
    rest: ({ context: { ports, beganAt } }) => ports.restMs(ports.monotonic() - beganAt),
  },
}).createMachine({
  id: 'state-tree',
  context: ({ input }) => ({ ...input, ...NOTHING_YET }),
  on: { advanced: {} },
  initial: 'loading',
  states: {
    loading: { invoke: { src: 'load', input, onDone: { target: 'loaded', actions: keepManifest }, onError } },
    loaded: { always: [{ guard: 'unbuilt', target: 'building' }, 'keeping'] },
    building: {
      entry: 'reserveNone',
      invoke: { src: 'build', input, onDone: { target: 'savingBatch', actions: keepManifest }, onError },
    },
    savingBatch: { invoke: { src: 'save', input, onDone: 'loaded', onError } },
    stalled: { entry: ['reportTrouble', 'withdraw'], after: { retry: 'loading' } },

    keeping: {
      type: 'parallel',
      states: {
        roots: {
          initial: 'idle',
          states: {
            idle: {
              entry: 'reserveLast',
              always: [
                { guard: 'due', target: 'round' },
                { guard: 'recovered', actions: ['clearTrouble', 'reserveLast'] },
              ],
              after: { lull: { actions: raise({ type: 'lull' }) } },
            },
            round: {
              entry: ['chooseTarget', 'reserveTarget'],
              invoke: { src: 'holdForProofs', input, onError },
              initial: 'hashing',
              onDone: 'resting',
              states: {
                hashing: {
                  invoke: {
                    src: 'advance',
                    input,
                    onDone: { target: 'logging', actions: [keepManifest, 'clearTrouble'] },
                    onError,
                  },
                  after: { patience: { actions: [noteDelay, 'reportTrouble', 'reserveNone'] } },
                },
                // The block log may itself be waiting, as it does while a cluster is upgraded.
                logging: {
                  entry: 'reserveLast',
                  always: { guard: 'logged', target: 'over' },
                  after: { patience: 'over' },
                },
                over: { type: 'final' },
              },
            },
            resting: {
              after: { rest: 'idle' },
              initial: 'quiet',
              states: {
                quiet: {
                  entry: 'noteNewest',
                  always: { guard: 'newerBlock', target: 'quiet', reenter: true },
                  after: { maxWait: { guard: 'due', target: '#state-tree.keeping.roots.idle' } },
                },
              },
            },
          },
        },
        rows: {
          initial: 'saved',
          states: {
            saved: { always: { guard: 'unsaved', target: 'unsaved' } },
            unsaved: { on: { lull: 'saving' }, after: { saveEvery: 'saving' } },
            saving: { invoke: { src: 'save', input, onDone: 'saved', onError } },
          },
        },
      },
    },
  },
});
