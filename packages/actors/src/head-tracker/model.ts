import * as Schema from '@effect/schema/Schema';
import { defineModel, type States } from '@pawl/runtime';
import { Count } from '../stored';
import { HeadTrackerEvent, Positions, StoredBlocked, type Position } from './events';
import { byLevel, LEVELS } from './levels';
import { projectFollowed, TABLES } from './projection';

const TrackedChain = Schema.Struct({
  name: Schema.String,
  /** Null for a sequenced chain. */
  followed: Schema.NullOr(Schema.Struct({ chainId: Count, anchor: Count })),
  local: Positions,
  cross: Positions,
  blocked: Schema.NullOr(StoredBlocked),
});
export type TrackedChain = typeof TrackedChain.Type;

const HeadTrackerState = Schema.Struct({ chains: Schema.Array(TrackedChain) });
export type HeadTrackerState = typeof HeadTrackerState.Type;

/** Null until the chain has a first block. */
export function trackedChain(state: HeadTrackerState, name: string): TrackedChain | null {
  return state.chains.find((chain) => chain.name === name) ?? null;
}

export function trackedIn(states: States, name: string): TrackedChain | null {
  return trackedChain(states.of(headTracker, null), name);
}

export function positionOf({ number, hash, end }: Position): Position {
  return end === undefined ? { number, hash } : { number, hash, end };
}

export const headTracker = defineModel<HeadTrackerState, HeadTrackerEvent>({
  kind: 'head-tracker',
  events: HeadTrackerEvent,
  state: HeadTrackerState,
  initial: { chains: [] },
  evolve(state, event) {
    switch (event.type) {
      case 'HeadsStarted':
        return start(state, event.chain, event.genesis, null);
      case 'ChainAnchored': {
        const { chain, chainId, block } = event;
        return start(state, chain, positionOf(block), { chainId, anchor: block.number });
      }
      case 'BlockObserved':
        return amend(state, event.chain, ({ local }) => {
          const { block } = event;
          if (block.number !== local.unsafe.number + 1 || block.parent !== local.unsafe.hash)
            throw new Error(`block ${block.number} is not a child of the last block`);
          return { local: { ...local, unsafe: positionOf(block) } };
        });
      case 'SourceFetched':
        return state;
      case 'ChainRewound':
        return amend(state, event.chain, ({ local, cross }) => ({
          local: atMost(local, event.to),
          cross: atMost(cross, event.to),
        }));
      case 'HeadsMoved':
        return amend(state, event.chain, ({ local, cross }) => ({
          local: { ...local, ...event.local },
          cross: { ...cross, ...event.cross },
          blocked: event.blocked,
        }));
    }
  },
  tables: TABLES,
  project: (event, { before }) => projectFollowed(event, trackedChain(before, event.chain)),
  streamOf: (event) => event.chain,
});

function start(
  state: HeadTrackerState,
  name: string,
  first: Position,
  followed: TrackedChain['followed'],
): HeadTrackerState {
  if (trackedChain(state, name)) throw new Error(`"${name}" has heads already`);
  const heads = byLevel(() => first);
  return { chains: [...state.chains, { name, followed, local: heads, cross: heads, blocked: null }] };
}

function amend(
  state: HeadTrackerState,
  name: string,
  change: (chain: TrackedChain) => Partial<TrackedChain>,
): HeadTrackerState {
  const before = trackedChain(state, name);
  if (!before) throw new Error(`"${name}" has no heads yet`);
  const after = { ...before, ...change(before) };
  for (const side of ['local', 'cross'] as const) {
    const { unsafe, safe, finalized } = after[side];
    if (finalized.number < before[side].finalized.number)
      throw new Error(`the ${side} finalized head would fall`);
    if (finalized.number > safe.number || safe.number > unsafe.number)
      throw new Error(`the ${side} heads are out of order`);
  }
  if (LEVELS.some((level) => after.cross[level].number > after.local[level].number))
    throw new Error('a cross head would pass its local head');
  return { chains: state.chains.map((chain) => (chain === before ? after : chain)) };
}

function atMost(heads: Positions, limit: Position): Positions {
  return byLevel((level) => (heads[level].number > limit.number ? limit : heads[level]));
}
