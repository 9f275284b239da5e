import { DamageError, record, task, type Durable } from '@pawl/runtime';
import { assign, enqueueActions, setup } from 'xstate';
import { isPostedTo } from './contract';
import { BlocksSettled, type SettlerEvent } from './events';
import { headsIn, moveHeads } from './heads';
import { newestDue, scheduleFinality } from './local';
import { settleByHand, type SettleRequest } from './manual';
import type { SettlerState } from './model';
import { plan, type Plan } from './plan';
import type { EvmPorts, SettlerPorts } from './ports';
import type { Restraint } from './restraint';
import { survey, type Outlook } from './survey';

const MAX_BACK_OFF_MS = 10_000;

/** `advanced`: a block was sealed or logged, a batch signed, or a checkpoint witnessed. `confirmed`: an operator has lifted the restraint. */
export type SettlerMessage = { readonly type: 'advanced' | 'confirmed' } | SettleRequest;

type Input = Durable<SettlerState, SettlerEvent, SettlerPorts & { restraint(): Restraint | null }>;
type Context = Input & {
  readonly restraint: Restraint | null;
  /** What `coveredTo` was at the last read for `local`, or the witnesses' progress for `quorum`. */
  readonly readTo: number;
  /** For `evm`: this round's findings and its plan. */
  readonly outlook: Outlook | null;
  readonly plan: Plan;
  readonly failures: number;
  readonly trouble: string | null;
};

const coveredTo = ({ ports }: Context): number => ports.blocks.coveredTo() ?? -1;

function finality({ state, restraint, ports }: Context): ReturnType<typeof scheduleFinality> {
  if (ports.settlement.kind !== 'local') return null;
  return scheduleFinality(state, ports.now(), restraint?.finalizeAfterMs ?? ports.settlement.finalizeAfterMs);
}

function evmOf({ ports: { settlement } }: Context): EvmPorts {
  if (settlement.kind !== 'evm') throw new Error(`settlement is ${settlement.kind}`);
  return settlement;
}

function hasNewsToPost(context: Context): boolean {
  const { state, ports } = context;
  const { finalized } = headsIn(state);
  const { contract } = evmOf(context);
  const isMoreCovered = coveredTo(context) > finalized.end;
  if (contract === null) return isMoreCovered;
  const lastLogged = ports.blocks.log.size() - 1;
  if (lastLogged > finalized.number && isMoreCovered) return true;
  return lastLogged >= finalized.number && !isPostedTo(state, contract, finalized);
}

/** A fault outside is waited out. Damage to our own store is left unhandled, and so stops the node. */
const RETRY = { guard: 'outsideFault', target: 'retrying', actions: 'failed' } as const;
const errorOf = (event: object): unknown => (event as { error?: unknown }).error;

/** Decides which of a chain's blocks are safe and which are final: by the clock, by hand, by witnesses, or by posts on an EVM chain. */
export const settlerMachine = setup({
  types: {} as { input: Input; context: Context; events: SettlerMessage },
  actors: {
    readGenesis: task(({ ports }: Context) => ports.blocks.genesis()),
    readCovered: task(({ ports }: Context) => ports.blocks.newestCovered()),
    readWitnessed: task(({ ports }: Context) => ports.witnessed.newest()),
    survey: task((context: Context) => survey(context.state, evmOf(context))),
    plan: task(async (context: Context) => {
      const { state, outlook, ports } = context;
      if (!outlook) throw new Error('nothing was surveyed');
      const { missing } = context.plan;
      return plan({ state, outlook, missing, evm: evmOf(context), blocks: ports.blocks, now: ports.now() });
    }),
    send: task(async (context: Context, signal) => {
      await context.ports.durable();
      if (context.plan.send && !signal.aborted) await evmOf(context).chain.send(context.plan.send);
    }),
  },
  guards: {
    kindIs: ({ context }, kind: SettlerPorts['settlement']['kind']) =>
      context.state.safe !== null && context.ports.settlement.kind === kind,
    held: ({ context }) => context.state.safe !== null && context.restraint?.finalizeAfterMs === null,
    hasGenesis: ({ context }) => coveredTo(context) >= 0,
    moreCovered: ({ context }) =>
      coveredTo(context) > Math.max(context.readTo, headsIn(context.state).safe.end),
    moreWitnessed: ({ context }) => context.ports.witnessed.progress() > context.readTo,
    unscheduled: ({ context }) => finality(context) !== null,
    due: ({ context }) => newestDue(context.state, context.ports.now()) !== undefined,
    anyDeadline: ({ context }) => context.state.deadlines.length > 0,
    unsettled: ({ context }) => context.state.posts.length > 0 || hasNewsToPost(context),
    outsideFault: ({ event }) => !(errorOf(event) instanceof DamageError),
  },
  delays: {
    deadline: ({ context: { state, ports } }) =>
      Math.max(0, (state.deadlines[0]?.deadline ?? 0) - ports.now()),
    poll: ({ context }) => evmOf(context).pollMs,
    backOff: ({ context }) => Math.min(evmOf(context).pollMs * 2 ** (context.failures - 1), MAX_BACK_OFF_MS),
  },
  actions: {
    readRestraint: assign(({ context }) => {
      const restraint = context.ports.restraint();
      return { restraint, trouble: restraint?.reason ?? null };
    }),
    schedule: record(({ context }) => ({ events: [finality(context) ?? []].flat() })),
    finalize: record(({ context: { state, ports } }) => ({
      events: moveHeads(state, { finalized: newestDue(state, ports.now()) }),
    })),
    failed: enqueueActions(({ context, event, enqueue }) => {
      const trouble = [context.plan.trouble ?? [], (errorOf(event) as Error).message].flat().join('; ');
      if (trouble !== context.trouble) enqueue(() => context.ports.onTrouble(trouble));
      enqueue.assign({ trouble, failures: context.failures + 1, plan: { missing: context.plan.missing } });
    }),
    succeeded: enqueueActions(({ context, enqueue }) => {
      const { trouble = null, missing } = context.plan;
      if (trouble !== context.trouble) enqueue(() => context.ports.onTrouble(trouble));
      enqueue.assign({ trouble, failures: 0, plan: { missing } });
    }),
  },
}).createMachine({
  id: 'settler',
  context: ({ input }) => ({
    ...input,
    restraint: null,
    readTo: 0,
    outlook: null,
    plan: {},
    failures: 0,
    trouble: null,
  }),
  on: { advanced: {}, confirmed: '.starting' },
  initial: 'starting',
  states: {
    starting: {
      entry: 'readRestraint',
      always: [
        { guard: 'held', target: 'held' },
        { guard: { type: 'kindIs', params: 'local' }, target: 'local' },
        { guard: { type: 'kindIs', params: 'manual' }, target: 'manual' },
        { guard: { type: 'kindIs', params: 'quorum' }, target: 'quorum' },
        { guard: { type: 'kindIs', params: 'evm' }, target: 'evm' },
        { guard: 'hasGenesis', target: 'genesis' },
      ],
    },
    genesis: {
      tags: 'busy',
      invoke: {
        src: 'readGenesis',
        input: ({ context }) => context,
        onDone: {
          target: 'starting',
          actions: record(({ event: { output } }) => ({
            events: [BlocksSettled.make({ safe: output, finalized: output })],
          })),
        },
      },
    },

    // Safe and finalized stay where they are, until an operator confirms this node's settlement.
    held: {},

    local: {
      initial: 'idle',
      states: {
        idle: {
          always: [
            { guard: 'due', actions: 'finalize' },
            { guard: 'unscheduled', actions: 'schedule' },
            { guard: 'moreCovered', target: 'reading' },
            { guard: 'anyDeadline', target: 'maturing' },
          ],
        },
        maturing: { always: { guard: 'moreCovered', target: 'idle' }, after: { deadline: 'idle' } },
        reading: {
          entry: assign({ readTo: ({ context }) => coveredTo(context) }),
          invoke: {
            src: 'readCovered',
            input: ({ context }) => context,
            onDone: {
              target: 'idle',
              actions: record(({ context, event }) => ({
                events: moveHeads(context.state, { safe: event.output.block }),
              })),
            },
          },
        },
      },
    },

    manual: {
      on: { settle: { actions: record(({ context, event }) => settleByHand(context.state, event)) } },
    },

    quorum: {
      initial: 'idle',
      states: {
        idle: { always: { guard: 'moreWitnessed', target: 'reading' } },
        reading: {
          entry: assign({ readTo: ({ context }) => context.ports.witnessed.progress() }),
          invoke: {
            src: 'readWitnessed',
            input: ({ context }) => context,
            onDone: {
              target: 'idle',
              actions: record(({ context, event: { output } }) => ({
                events: output ? moveHeads(context.state, { safe: output, finalized: output }) : [],
              })),
            },
          },
        },
      },
    },

    evm: {
      // Even with nothing to post, so that a wrong RPC shows at once.
      initial: 'surveying',
      states: {
        surveying: {
          invoke: {
            src: 'survey',
            input: ({ context }) => context,
            onDone: {
              target: 'planning',
              actions: [
                record(({ event }) => ({ events: event.output.events })),
                assign({ outlook: ({ event }) => event.output.outlook }),
              ],
            },
            onError: RETRY,
          },
        },
        planning: {
          invoke: {
            src: 'plan',
            input: ({ context }) => context,
            onDone: {
              target: 'sending',
              actions: [
                record(({ event }) => ({ events: event.output.events })),
                assign({ plan: ({ event }) => event.output }),
              ],
            },
            onError: RETRY,
          },
        },
        sending: {
          invoke: {
            src: 'send',
            input: ({ context }) => context,
            onDone: [
              { guard: 'unsettled', target: 'waiting', actions: 'succeeded' },
              { target: 'idle', actions: 'succeeded' },
            ],
            onError: RETRY,
          },
        },
        waiting: { after: { poll: 'surveying' } },
        retrying: { after: { backOff: 'surveying' } },
        idle: { always: { guard: 'unsettled', target: 'surveying' } },
      },
    },
  },
});
