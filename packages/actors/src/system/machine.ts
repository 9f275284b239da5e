import { task, type Durable } from '@pawl/runtime';
import { assign, setup, type ErrorActorEvent } from 'xstate';

/** Between two rounds. It bounds what a timer costs that sets itself for now, again and again. */
const REST_MS = 5;
/** After a fault outside, such as a full mailbox or a read that failed. */
const RETRY_MS = 200;

/** What one look at the state has found. */
export interface Round {
  readonly bodies: readonly Uint8Array[];
  /** With no bodies: when to look again if nothing happens meanwhile. */
  readonly againInMs?: number;
  readonly trouble?: string;
}

export interface ClaimantPorts {
  size(): number;
  executedTo(): number;
  /** False if it is certain, without I/O, that a look would find nothing. */
  mayHaveWork(): boolean;
  look(): Promise<Round>;
  /** Resolves once the bodies are durable, or were refused because of a pause. */
  sequence(bodies: readonly Uint8Array[]): Promise<void>;
  /** Throws what no retry can mend. */
  explain(error: unknown): string;
}

export type ClaimantMessage = { readonly type: 'changed' };

type Input = Durable<null, never, ClaimantPorts>;

interface Context extends Input {
  /** All claims so far, those of an earlier start too, lie below this index. */
  readonly claimedTo: number;
  readonly round: Round;
  readonly hasChanged: boolean;
  readonly trouble: string | null;
}

const NOTHING: Round = { bodies: [] };

const claimant = setup({
  types: {} as { input: Input; context: Context; events: ClaimantMessage },
  actors: {
    look: task(({ ports }: Context) => ports.look()),
    sequence: task(({ ports, round }: Context) => ports.sequence(round.bodies)),
  },
  guards: {
    executed: ({ context }) => context.ports.executedTo() >= context.claimedTo,
    anyClaims: ({ context }) => context.round.bodies.length > 0,
    mayHaveWork: ({ context }) => context.hasChanged && context.ports.mayHaveWork(),
    hasDeadline: ({ context }) => context.round.againInMs !== undefined,
  },
  actions: {
    noteClaims: assign({ claimedTo: ({ context }) => context.ports.size(), round: NOTHING }),
    noteFault: assign({
      trouble: ({ context, event }) => context.ports.explain((event as unknown as ErrorActorEvent).error),
    }),
  },
  delays: { deadline: ({ context }) => context.round.againInMs ?? 0 },
});

/**
 * The statechart that the timers and the inbox share. Each reads the executed state, sequences a round of claims, and
 * waits until those have executed. It remembers nothing that the state does not say, so it records no events, and with
 * one round on its way at a time, users' transactions come in between.
 */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- Only XState can write a machine's type.
export const claimantMachine = (id: string) =>
  claimant.createMachine({
    id,
    context: ({ input }) => ({
      ...input,
      claimedTo: input.ports.size(),
      round: NOTHING,
      hasChanged: false,
      trouble: null,
    }),
    on: { changed: { actions: assign({ hasChanged: true }) } },
    initial: 'executing',
    states: {
      executing: { always: { guard: 'executed', target: 'resting' } },
      resting: { after: { [REST_MS]: 'looking' } },
      looking: {
        entry: assign({ hasChanged: false }),
        invoke: {
          src: 'look',
          input: ({ context }) => context,
          onDone: {
            target: 'looked',
            actions: assign(({ event: { output } }) => ({ round: output, trouble: output.trouble ?? null })),
          },
          onError: { target: 'retrying', actions: 'noteFault' },
        },
      },
      looked: {
        always: [
          { guard: 'anyClaims', target: 'sequencing' },
          { guard: 'hasDeadline', target: 'waiting' },
          'idle',
        ],
      },
      sequencing: {
        invoke: {
          src: 'sequence',
          input: ({ context }) => context,
          onDone: { target: 'executing', actions: 'noteClaims' },
          onError: { target: 'retrying', actions: 'noteFault' },
        },
      },
      retrying: { after: { [RETRY_MS]: { target: 'executing', actions: 'noteClaims' } } },
      waiting: { always: { guard: 'mayHaveWork', target: 'resting' }, after: { deadline: 'looking' } },
      idle: { always: { guard: 'mayHaveWork', target: 'resting' } },
    },
  });
