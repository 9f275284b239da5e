import type { Head, Heads } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { HeadQueries } from '../api';
import { blockProducer } from '../block-producer/model';
import type { Core } from '../core';
import { readLogPage } from '../queries/logs';
import type { Position } from './events';
import { trackedIn } from './model';

/** The first index that is not safe, and the first that is not finalized. */
export function settledEnds(states: States, chain: string): { safe: number; finalized: number } {
  const cross = trackedIn(states, chain)?.cross;
  return { safe: cross?.safe.end ?? 0, finalized: cross?.finalized.end ?? 0 };
}

export function headsOf(states: States, chain: string): Heads {
  const { local, cross, blocked = null } = trackedIn(states, chain) ?? {};
  // A sealed block is cross-unsafe by construction. Whoever has seen it must not find the heads a commit behind.
  const sealed = states.of(blockProducer, chain).latest;
  return {
    localUnsafe: headOf(sealed ?? local?.unsafe),
    crossUnsafe: headOf(sealed ?? cross?.unsafe),
    localSafe: headOf(local?.safe),
    crossSafe: headOf(cross?.safe),
    localFinalized: headOf(local?.finalized),
    crossFinalized: headOf(cross?.finalized),
    blocked,
  };
}

function headOf(position: Position | undefined): Head | null {
  return position ? { number: position.number, hash: position.hash } : null;
}

export function headQueries(core: Core, chain: string): HeadQueries & { headsNow(): Heads } {
  return {
    headsNow: () => headsOf(core.log.durable, chain),
    heads: async () => headsOf(core.log.durable, chain),
    logs: (filter) => readLogPage(core, chain, filter),
  };
}
