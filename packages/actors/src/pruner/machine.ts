import { record, task, type Durable, type OffsetRange, type Segment } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import { SegmentArchived } from './events';
import type { PrunerState } from './model';
import type { Plan } from './plan';

export interface PrunerPorts {
  readonly keepBytes: number;
  readonly segmentBytes: number;
  /** The size of all durable events of the stream, archived or not. */
  streamBytes(): number;
  /** Null if there are too few events to fill the next segment. */
  plan(state: PrunerState): Promise<Plan | null>;
  /** The lowest cursor of all actors. Nothing from there on may be archived. */
  boundary(): number;
  /** Resolves once the file is durable, and a restart would read none of its events. */
  writeSegment(range: OffsetRange): Promise<Segment>;
  /** Has the store give back the room of what is archived, up to this offset. */
  reclaim(offset: number): Promise<void>;
  /** The pruner reclaims once this much is archived, or in a lull. */
  readonly reclaimAfter: { readonly bytes: number; readonly lullMs: number };
}

export type PrunerMessage = { readonly type: 'progressed' };

type Input = Durable<PrunerState, SegmentArchived, PrunerPorts>;

interface Context extends Input {
  readonly plan: Plan | null;
  /** `state.bytes` when it last had the store compacted. A restart forgets that, since the store may have put it off. */
  readonly reclaimedBytes: number;
  readonly trouble: string | null;
}

const RETRY_MS = 5000;
/** Not every actor says when its cursor moves, so a segment that waits for one is looked at again. */
const RECHECK_MS = 2000;

const spareBytes = ({ state, ports }: Context): number => ports.streamBytes() - state.bytes - ports.keepBytes;

async function archive({ plan, ports }: Context): Promise<SegmentArchived> {
  if (!plan) throw new Error('no segment is planned');
  return SegmentArchived.make({ ...(await ports.writeSegment(plan)), archivedTo: plan.archivedTo });
}

const onError = {
  target: '#pruner.stalled',
  actions: { type: 'noteTrouble', params: ({ event }: { event: { error: unknown } }) => event.error },
} as const;

/** Moves the oldest events of one stream to segment files, once nobody can need them in a hurry. */
export const prunerMachine = setup({
  types: {} as { input: Input; context: Context; events: PrunerMessage },
  actors: {
    plan: task(({ state, ports }: Context) => ports.plan(state)),
    archive: task(archive),
    reclaim: task(({ state, ports }: Context) => ports.reclaim(state.last)),
  },
  guards: {
    planDue: ({ context }) => !context.plan && spareBytes(context) >= context.ports.segmentBytes,
    planRipe: ({ context }) =>
      context.plan !== null &&
      spareBytes(context) >= context.plan.bytes &&
      context.ports.boundary() >= context.plan.end,
    planned: ({ context }) => context.plan !== null,
    anyToReclaim: ({ context }) => context.state.bytes > context.reclaimedBytes,
    muchToReclaim: ({ context }) =>
      context.state.bytes - context.reclaimedBytes >= context.ports.reclaimAfter.bytes,
  },
  delays: { lull: ({ context }) => context.ports.reclaimAfter.lullMs },
  actions: {
    noteTrouble: assign({ trouble: (_, error: unknown) => `cannot archive: ${(error as Error).message}` }),
  },
}).createMachine({
  id: 'pruner',
  context: ({ input }) => ({ ...input, plan: null, reclaimedBytes: 0, trouble: null }),
  on: { progressed: {} },
  initial: 'idle',
  states: {
    idle: {
      always: [
        { guard: 'muchToReclaim', target: 'reclaiming' },
        { guard: 'planRipe', target: 'archiving' },
        { guard: 'planDue', target: 'planning' },
      ],
      after: {
        lull: { guard: 'anyToReclaim', target: 'reclaiming' },
        [RECHECK_MS]: { guard: 'planned', target: 'idle', reenter: true },
      },
    },
    planning: {
      tags: 'busy',
      invoke: {
        src: 'plan',
        input: ({ context }) => context,
        onDone: [
          { guard: ({ event }) => event.output === null, target: 'short' },
          { target: 'idle', actions: assign({ plan: ({ event }) => event.output }) },
        ],
        onError,
      },
    },
    /** The pruner's own events made it look as if there were enough. */
    short: {
      on: { progressed: 'idle' },
      after: { lull: { guard: 'anyToReclaim', target: 'reclaiming' } },
    },
    archiving: {
      tags: 'busy',
      invoke: {
        src: 'archive',
        input: ({ context }) => context,
        onDone: {
          target: 'idle',
          actions: [
            record(({ event }) => ({ events: [event.output] })),
            assign({ plan: null, trouble: null }),
          ],
        },
        onError,
      },
    },
    reclaiming: {
      tags: 'busy',
      invoke: {
        src: 'reclaim',
        input: ({ context }) => context,
        onDone: {
          target: 'idle',
          actions: assign({ reclaimedBytes: ({ context }) => context.state.bytes, trouble: null }),
        },
        onError,
      },
    },
    stalled: { after: { [RETRY_MS]: 'idle' } },
  },
});
