import type { Heads } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { HeadQueries } from '../api';
import type { Core } from '../core';

/** The first index that is not safe, and the first that is not finalized. */
export function settledEnds(_states: States, _chain: string): { safe: number; finalized: number } {
  return { safe: 0, finalized: 0 };
}

export function headsOf(_states: States, _chain: string): Heads {
  return {
    localUnsafe: null,
    crossUnsafe: null,
    localSafe: null,
    crossSafe: null,
    localFinalized: null,
    crossFinalized: null,
    blocked: null,
  };
}

export function headQueries({ log }: Core, chain: string): HeadQueries {
  return { heads: async () => headsOf(log.durable, chain), logs: async () => ({ logs: [], next: 0 }) };
}
