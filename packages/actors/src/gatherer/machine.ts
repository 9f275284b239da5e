import type { AddCheckpoint, Policy, PolicyWitness } from '@pawl/protocol';
import { record, task, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import type { SignedHead } from '../merkle-log/queries';
import type { Outcome } from './call';
import { LOG_NAMES, witnessedEvent, type CheckpointWitnessed, type LogName } from './events';
import { afterAnswer, openLane, type Lane } from './lanes';
import type { GathererState } from './model';
import { beginRound, cosignedNote, isOver, isReadyToRecord, type Round } from './rounds';

export interface GathererPorts {
  readonly policy: Policy;
  /** A log's newest durable checkpoint, or null if it has none. */
  newest(log: LogName): SignedHead | null;
  consistencyProof(log: LogName, from: number, to: number): Promise<string[]>;
  ask(witness: PolicyWitness, request: AddCheckpoint, signal: AbortSignal): Promise<Outcome>;
  monotonic(): number;
  /** Called with a lane whenever its witness has answered. */
  onAnswer(lane: Lane): void;
}

interface Answered {
  readonly type: 'answered';
  readonly lane: Lane;
  readonly offered: number;
  readonly outcome: Outcome;
}

/** `grown`: one of the logs has a new checkpoint. The machine sends itself the others. */
export type GathererMessage =
  { readonly type: 'grown' | 'patienceOver' } | { readonly type: 'rested'; readonly id: string } | Answered;

type Input = Durable<GathererState, CheckpointWitnessed, GathererPorts>;
type Context = Input & {
  readonly rounds: Readonly<Record<LogName, Round | null>>;
  readonly lanes: readonly Lane[];
};

interface Offer {
  readonly ports: GathererPorts;
  readonly lane: Lane;
  readonly head: SignedHead;
  readonly report: (message: Answered) => void;
}

async function offer({ ports, lane, head, report }: Offer, signal: AbortSignal): Promise<void> {
  const { log, witness, oldSize } = lane;
  const proof =
    oldSize === 0 || oldSize === head.size ? [] : await ports.consistencyProof(log, oldSize, head.size);
  signal.throwIfAborted();
  const outcome = await ports.ask(witness, { oldSize, proof, note: head.checkpoint }, signal);
  if (!signal.aborted) report({ type: 'answered', lane, offered: head.size, outcome });
}

function withQuorum({ rounds, ports }: Context): (readonly [LogName, Round])[] {
  return LOG_NAMES.flatMap((log) => {
    const round = rounds[log];
    return round && isReadyToRecord(round, ports.policy) ? [[log, round] as const] : [];
  });
}

/** The logs that are due for a new round, each with its newest checkpoint. */
function toPick({ rounds, lanes, ports }: Context): (readonly [LogName, SignedHead])[] {
  return LOG_NAMES.flatMap((log) => {
    const [round, head] = [rounds[log], ports.newest(log)];
    if (!head || head.size <= (round?.size ?? -1)) return [];
    const those = (are: (lane: Lane) => boolean): PolicyWitness[] =>
      lanes.filter((lane) => lane.log === log && are(lane)).map(({ witness }) => witness);
    const witnesses = {
      ahead: those(({ oldSize }) => oldSize > (round?.size ?? Infinity)),
      silent: those(({ isSilent }) => isSilent),
    };
    return !round || isOver(round, witnesses, ports.policy, ports.monotonic()) ? [[log, head] as const] : [];
  });
}

function toOffer({ rounds, lanes }: Context): (readonly [Lane, Round])[] {
  return lanes.flatMap((lane) => {
    const round = rounds[lane.log];
    const isDue =
      lane.phase === 'free' && round && lane.cosigned !== round.size && lane.oldSize <= round.size;
    return isDue ? [[lane, round] as const] : [];
  });
}

function amend({ lanes }: Context, ids: readonly string[], change: Partial<Lane>): Lane[] {
  return lanes.map((lane) => (ids.includes(lane.id) ? { ...lane, ...change } : lane));
}

/** Offers one checkpoint of each of a chain's logs to all its witnesses, and records it once a quorum has cosigned. */
export const gathererMachine = setup({
  types: {} as { input: Input; context: Context; events: GathererMessage },
  actors: { offer: task(offer) },
  guards: {
    // The block log waits until every member of a cluster can read today's events, so this waits for that too.
    blockLogBegun: ({ context }) => context.ports.newest('blocks') !== null,
    anyQuorum: ({ context }) => withQuorum(context).length > 0,
    anyToPick: ({ context }) => toPick(context).length > 0,
    anyToOffer: ({ context }) => toOffer(context).length > 0,
  },
  actions: {
    recordQuorums: record(({ context }) => ({
      events: withQuorum(context).map(([log, round]) =>
        witnessedEvent(log, cosignedNote(round, context.ports.policy)),
      ),
    })),
    markRecorded: assign(({ context }) => {
      const recorded = withQuorum(context).map(
        ([log, round]) => [log, { ...round, isRecorded: true }] as const,
      );
      return { rounds: { ...context.rounds, ...Object.fromEntries(recorded) } };
    }),
    pick: assign(({ context }) => {
      const { rounds, state, ports } = context;
      const picked = toPick(context).map(([log, head]) => {
        const before = { stored: state[log], previous: rounds[log] };
        return [log, beginRound(head, before, ports.policy, ports.monotonic())] as const;
      });
      return { rounds: { ...rounds, ...Object.fromEntries(picked) } };
    }),
    offer: enqueueActions(({ context, self, enqueue }) => {
      const due = toOffer(context);
      const report = (message: Answered): void => self.send(message);
      for (const [lane, head] of due)
        enqueue.spawnChild('offer', { id: lane.id, input: { ports: context.ports, lane, head, report } });
      const ids = due.map(([{ id }]) => id);
      enqueue.assign({ lanes: amend(context, ids, { phase: 'asking' }) });
    }),
    takeAnswer: enqueueActions(({ context, event, enqueue }) => {
      if (event.type !== 'answered') return;
      const { rounds, ports } = context;
      const { offered, outcome } = event;
      const { id, log, witness } = event.lane;
      const { lane, restMs } = afterAnswer(event.lane, outcome, {
        offered,
        newest: ports.newest(log)?.size ?? 0,
      });
      enqueue.stopChild(id);
      enqueue.assign({ lanes: amend(context, [id], lane) });
      enqueue(() => ports.onAnswer(lane));
      if (restMs > 0) enqueue.raise({ type: 'rested', id }, { delay: restMs });

      const round = rounds[log];
      if (round?.isRecorded !== false) return;
      if (lane.oldSize > round.size) enqueue.raise({ type: 'patienceOver' }, { delay: round.patienceMs });
      if (outcome.kind !== 'cosigned' || offered !== round.size) return;
      const lines = new Map(round.lines).set(witness.name, outcome.line);
      enqueue.assign({ rounds: { ...rounds, [log]: { ...round, lines } } });
    }),
  },
}).createMachine({
  id: 'gatherer',
  context: ({ input }) => ({
    ...input,
    rounds: { txs: null, blocks: null },
    lanes: LOG_NAMES.flatMap((log) =>
      input.ports.policy.witnesses.filter(({ supported }) => supported).map((each) => openLane(log, each)),
    ),
  }),
  on: { grown: {} },
  initial: 'starting',
  states: {
    starting: { always: { guard: 'blockLogBegun', target: 'gathering' } },
    gathering: {
      always: [
        { guard: 'anyQuorum', actions: ['recordQuorums', 'markRecorded'] },
        { guard: 'anyToPick', actions: 'pick' },
        { guard: 'anyToOffer', actions: 'offer' },
      ],
      on: {
        answered: { actions: 'takeAnswer' },
        rested: {
          actions: assign({ lanes: ({ context, event }) => amend(context, [event.id], { phase: 'free' }) }),
        },
        patienceOver: {},
      },
    },
  },
});
