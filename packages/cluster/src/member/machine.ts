import { task } from '@pawl/runtime';
import { and, assign, not, setup } from 'xstate';
import { TransientError } from '../errors';
import type { Offered, SharedState } from '../log/shared-state';
import type { Lease } from './lease';
import { HEARTBEAT_MS } from './registration';
import type { Term } from './term';

const RETRY = { firstMs: 50, maxMs: 1000 };
/** How long a chosen member has to accept the lead, and then to take it. Commits wait only during the second. */
export const TRANSFER_MS = { accept: 2000, take: 1000 };

/** Where a member stands, as of its last read of the shared log. */
export interface Standing {
  readonly state: SharedState;
  /** The last offset of its own journal. */
  readonly offset: number;
  /** The tail no longer reaches back to this node. */
  readonly isLeftBehind: boolean;
  /** Above zero if commits come so fast that it pays to read them in larger steps. */
  readonly restMs: number;
  /** The leader offers the lead to this node. */
  readonly isOffered: boolean;
}

/** An operator's order to hand the lead to the member that advertises `to`. */
export interface TransferOrder {
  readonly to: string;
  /** Is called once. After `offered`, only the shared log can tell who leads. */
  done(result: 'offered' | 'not now'): void;
}

/** The steps of a transfer: first the leader's, and then the chosen member's. */
export interface TransferPorts {
  /** True once the member has accepted, and false if it declines. */
  offer(term: Term, to: string, signal: AbortSignal): Promise<boolean>;
  /** Resolves if the member declines after all. If it takes the lead, `leaseEnded` is sent. */
  awaitClaim(term: Term, signal: AbortSignal): Promise<void>;
  closeOffer(term: Term, signal: AbortSignal): Promise<void>;
  claim(lease: Lease, state: Offered, signal: AbortSignal): Promise<void>;
  decline(state: Offered, signal: AbortSignal): Promise<void>;
}

/** All that a member does. A step that rejects with a `TransientError` is tried again. */
export interface MemberPorts {
  readonly transfer: TransferPorts;
  /** False if there is no cluster yet. `careful` allows the calls more time, after one has failed. */
  join(careful: boolean, signal: AbortSignal): Promise<boolean>;
  found(signal: AbortSignal): Promise<void>;
  /** Applies the next commits. Null if the cluster is gone. */
  replicate(careful: boolean, signal: AbortSignal): Promise<Standing | null>;
  /** Keeps a lease, and tells the others how far this node is. */
  heartbeat(state: SharedState, signal: AbortSignal): Promise<Lease>;
  /** False if only a backup can help. */
  fetchEvents(state: SharedState, signal: AbortSignal): Promise<boolean>;
  loadBackup(state: SharedState, signal: AbortSignal): Promise<void>;
  /** Whether this node has the key and the config to lead. */
  mayLead(state: SharedState, signal: AbortSignal): Promise<boolean>;
  campaign(lease: Lease, state: SharedState, signal: AbortSignal): Promise<void>;
  /** `changed` is sent while the shared log is watched. */
  follow(state: SharedState, watch: boolean): void;
  /** `leaseEnded` is sent when the term is over. */
  beginTerm(lease: Lease, state: SharedState): Term;
  startActors(term: Term): Promise<void>;
  /** A leader's chores, until the signal aborts: its heartbeat, and trimming the tail. */
  maintain(term: Term, signal: AbortSignal): Promise<void>;
  /** Drops all that is in memory, and opens the directory again. */
  reopen(after: Term): Promise<void>;
  onTrouble(error: Error): void;
  onFailure(error: Error): void;
}

/** `hurry`: a reader waits for an offset. `offerSeen`: a leader's heartbeat found an offer in the shared log. */
export type MemberMessage =
  | { readonly type: 'changed' | 'hurry' | 'leaseEnded' | 'offerSeen' | 'stop' }
  | { readonly type: 'transfer'; readonly order: TransferOrder };

export interface MemberContext {
  readonly ports: MemberPorts;
  readonly standing: Standing | null;
  readonly lease: Lease | null;
  readonly mayLead: boolean;
  /** Set from the election until the node that led is closed. */
  readonly term: Term | null;
  /** The last one that it began to carry out. */
  readonly order: TransferOrder | null;
  readonly failures: number;
  /** Messages that came since it last slept. */
  readonly changed: boolean;
  readonly hurried: boolean;
}

/** The context as a step sees it. Earlier states have set each field that the step reads. */
type Known = { readonly [Key in keyof MemberContext]: NonNullable<MemberContext[Key]> };

const input = ({ context }: { context: MemberContext }): Known => context as Known;
const errorOf = (event: object): Error => (event as { error: Error }).error;
const isCareful = ({ failures, standing }: MemberContext): boolean =>
  failures > 0 || Boolean(standing?.isLeftBehind);

const FAIL = { target: '#member.stopped', actions: 'fail' } as const;
const onError = [{ guard: 'transient', target: '#member.backingOff' }, FAIL] as const;
const READ_AGAIN = { target: '#member.catchingUp', actions: 'resetFailures' } as const;
const CLOSE_OFFER = '#member.leading.serving.closingOffer';

/** The life of a node in a cluster: follow, lead when the place is free, and after that follow again. */
export const memberMachine = setup({
  types: {} as { input: MemberPorts; context: MemberContext; events: MemberMessage },
  actors: {
    join: task((context: Known, signal) => context.ports.join(isCareful(context), signal)),
    found: task(({ ports }: Known, signal) => ports.found(signal)),
    replicate: task((context: Known, signal) => context.ports.replicate(isCareful(context), signal)),
    heartbeat: task(({ ports, standing }: Known, signal) => ports.heartbeat(standing.state, signal)),
    fetchEvents: task(({ ports, standing }: Known, signal) => ports.fetchEvents(standing.state, signal)),
    loadBackup: task(({ ports, standing }: Known, signal) => ports.loadBackup(standing.state, signal)),
    checkConfig: task(({ ports, standing }: Known, signal) => ports.mayLead(standing.state, signal)),
    campaign: task(({ ports, lease, standing }: Known, signal) =>
      ports.campaign(lease, standing.state, signal),
    ),
    startActors: task(({ ports, term }: Known) => ports.startActors(term)),
    maintain: task(({ ports, term }: Known, signal) => ports.maintain(term, signal)),
    reopen: task(({ ports, term }: Known) => ports.reopen(term)),
    offer: task(({ ports, term, order }: Known, signal) => ports.transfer.offer(term, order.to, signal)),
    awaitClaim: task(({ ports, term }: Known, signal) => ports.transfer.awaitClaim(term, signal)),
    closeOffer: task(({ ports, term }: Known, signal) => ports.transfer.closeOffer(term, signal)),
    claim: task(({ ports, lease, standing }: Known, signal) =>
      ports.transfer.claim(lease, standing.state as Offered, signal),
    ),
    decline: task(({ ports, standing }: Known, signal) =>
      ports.transfer.decline(standing.state as Offered, signal),
    ),
  },
  guards: {
    transient: ({ event }) => errorOf(event) instanceof TransientError,
    succeeded: ({ event }) => Boolean((event as { output?: unknown }).output),
    leftBehind: ({ context }) => Boolean(context.standing?.isLeftBehind),
    behind: ({ context: { standing } }) => !standing || standing.offset < standing.state.head.offset,
    elected: ({ context: { standing, lease } }) =>
      lease?.ended.aborted === false && standing?.state.leader?.lease === lease.id,
    vacant: ({ context }) => !context.standing?.state.leader,
    offered: ({ context }) => Boolean(context.standing?.isOffered),
    inherited: ({ context }) => Boolean(context.standing?.state.offer),
    mayLead: ({ context }) => context.mayLead,
    busy: ({ context }) => Boolean(context.standing?.restMs),
    changed: ({ context }) => context.changed,
    hurried: ({ context }) => context.hurried,
  },
  actions: {
    resetFailures: assign({ failures: 0 }),
    fail: ({ context, event }) => context.ports.onFailure(errorOf(event)),
    follow: (args, watch: boolean) => args.context.ports.follow(input(args).standing.state, watch),
    resign: ({ context }) => context.term?.lease.end('it is stopping'),
    holdCommits: (args, hold: boolean) => void (input(args).term.isYielding = hold),
  },
  delays: {
    heartbeat: HEARTBEAT_MS,
    accept: TRANSFER_MS.accept,
    take: TRANSFER_MS.take,
    rest: ({ context }) => context.standing?.restMs ?? 0,
    backOff: ({ context }) => Math.min(RETRY.firstMs * 2 ** (context.failures - 1), RETRY.maxMs),
  },
}).createMachine({
  id: 'member',
  context: ({ input: ports }) => ({
    ports,
    standing: null,
    lease: null,
    mayLead: false,
    term: null,
    order: null,
    failures: 0,
    changed: false,
    hurried: false,
  }),
  on: {
    changed: { actions: assign({ changed: true }) },
    hurry: { actions: assign({ hurried: true }) },
    transfer: { actions: ({ event }) => event.order.done('not now') },
    stop: '.stopped',
  },
  initial: 'joining',
  states: {
    joining: {
      initial: 'looking',
      states: {
        looking: {
          invoke: {
            src: 'join',
            input,
            onDone: [{ guard: 'succeeded', target: '#member.catchingUp' }, 'founding'],
            onError,
          },
        },
        founding: { invoke: { src: 'found', input, onDone: 'looking', onError } },
      },
    },

    catchingUp: {
      initial: 'replicating',
      states: {
        replicating: {
          invoke: {
            src: 'replicate',
            input,
            onDone: [
              {
                guard: 'succeeded',
                target: 'announcing',
                actions: assign({ standing: ({ event }) => event.output }),
              },
              '#member.joining',
            ],
            onError,
          },
        },
        announcing: {
          invoke: {
            src: 'heartbeat',
            input,
            onDone: [
              { guard: 'leftBehind', target: 'askingPeers' },
              { target: 'checking', actions: assign({ lease: ({ event }) => event.output }) },
            ],
            onError,
          },
        },
        askingPeers: {
          invoke: {
            src: 'fetchEvents',
            input,
            onDone: [{ guard: 'succeeded', ...READ_AGAIN }, 'loadingBackup'],
            onError,
          },
        },
        loadingBackup: { invoke: { src: 'loadBackup', input, onDone: READ_AGAIN, onError } },
        checking: {
          invoke: {
            src: 'checkConfig',
            input,
            onDone: { target: 'checked', actions: assign({ mayLead: ({ event }) => event.output }) },
            onError,
          },
        },
        checked: {
          always: [
            { guard: 'behind', ...READ_AGAIN },
            { guard: 'elected', target: '#member.leading', actions: 'resetFailures' },
            { guard: and(['vacant', 'mayLead']), target: '#member.campaigning' },
            { guard: and(['offered', not('mayLead')]), target: '#member.declining' },
            { guard: 'offered', target: '#member.claiming' },
            { guard: 'busy', target: '#member.following.resting' },
            '#member.following',
          ],
        },
      },
    },

    following: {
      initial: 'watching',
      states: {
        watching: {
          entry: { type: 'follow', params: true },
          exit: assign({ changed: false }),
          always: { guard: 'changed', ...READ_AGAIN },
          after: { heartbeat: READ_AGAIN },
        },
        resting: {
          entry: { type: 'follow', params: false },
          exit: assign({ hurried: false }),
          always: { guard: 'hurried', ...READ_AGAIN },
          after: { rest: READ_AGAIN },
        },
      },
    },

    // Only the next read says who won, since the answer to this call may be lost.
    campaigning: { invoke: { src: 'campaign', input, onDone: READ_AGAIN, onError } },
    claiming: { invoke: { src: 'claim', input, onDone: READ_AGAIN, onError } },
    declining: { invoke: { src: 'decline', input, onDone: READ_AGAIN, onError } },

    leading: {
      entry: assign((args) => ({
        term: args.context.ports.beginTerm(input(args).lease, input(args).standing.state),
      })),
      invoke: { src: 'maintain', input, onError: FAIL },
      on: { leaseEnded: 'deposed' },
      initial: 'takingOver',
      states: {
        takingOver: {
          invoke: {
            src: 'startActors',
            input,
            onDone: [{ guard: 'inherited', target: CLOSE_OFFER }, 'serving'],
            onError: FAIL,
          },
          on: { stop: { target: '#member.stopped', actions: 'resign' } },
        },
        serving: {
          initial: 'steady',
          states: {
            steady: {
              on: {
                transfer: { target: 'transferring', actions: assign({ order: ({ event }) => event.order }) },
                offerSeen: 'closingOffer',
              },
            },
            // It leads until the chosen member has taken its place, so a member that fails before then costs no election.
            transferring: {
              exit: ({ context }) => context.order?.done('offered'),
              initial: 'offering',
              states: {
                offering: {
                  invoke: {
                    src: 'offer',
                    input,
                    onDone: [{ guard: 'succeeded', target: 'yielding' }, CLOSE_OFFER],
                    onError: [{ guard: 'transient', target: CLOSE_OFFER }, FAIL],
                  },
                  after: { accept: CLOSE_OFFER },
                },
                yielding: {
                  entry: { type: 'holdCommits', params: true },
                  exit: { type: 'holdCommits', params: false },
                  invoke: {
                    src: 'awaitClaim',
                    input,
                    onDone: CLOSE_OFFER,
                    onError: [{ guard: 'transient', target: CLOSE_OFFER }, FAIL],
                  },
                  after: { take: CLOSE_OFFER },
                },
              },
            },
            // If this fails, the next heartbeat sees the offer again.
            closingOffer: {
              invoke: {
                src: 'closeOffer',
                input,
                onDone: 'steady',
                onError: [{ guard: 'transient', target: 'steady' }, FAIL],
              },
            },
          },
        },
      },
    },

    deposed: {
      invoke: {
        src: 'reopen',
        input,
        onDone: { target: 'catchingUp', actions: assign({ term: null }) },
        onError: FAIL,
      },
    },

    backingOff: {
      entry: [
        assign({ failures: ({ context }) => context.failures + 1 }),
        ({ context, event }) => context.ports.onTrouble(errorOf(event)),
      ],
      after: { backOff: 'joining' },
    },

    // A leader keeps its term here, so that it can still commit what it has admitted.
    stopped: {},
  },
});
