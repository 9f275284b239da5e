import { advance } from './advance';
import { Cut, type Graph, type Hold } from './graph';
import { LEVELS, type ByLevel, type Level } from './levels';
import { withReadAhead } from './read-ahead';
import { retreat } from './retreat';

/** Keeps one step short, so that a backlog does not hold up other chains' heads. */
const BLOCKS_PER_STEP = 512;

export interface CrossHeads {
  readonly cross: ByLevel<Cut>;
  /** For each chain that is held, the weakest level at which it is. */
  readonly holds: ReadonlyMap<string, Hold & { readonly level: Level }>;
  /** Call again: the heads are sound, but they can go further. */
  readonly unfinished: boolean;
}

/**
 * At each level, the largest prefixes within the local heads in which every message is valid, points into those
 * prefixes, and lies on no cycle. It starts from `previous`, the answer for the local heads as they were.
 */
export async function crossHeads(
  stored: Graph,
  local: ByLevel<Cut>,
  previous: ByLevel<Cut>,
): Promise<CrossHeads> {
  const graph = withReadAhead(stored, local.unsafe);
  const cross = { ...previous };
  const holds = new Map<string, Hold & { level: Level }>();
  let unfinished = false;
  let weaker = local.unsafe;
  for (const level of LEVELS) {
    const limit = new Cut(
      [...local[level]].map(([chain, head]) => [chain, Math.min(head, weaker.of(chain))]),
    );
    const kept = await retreat(previous[level], graph, limit, previous.finalized);
    const grown = await advance(kept, { graph, level, limit, budget: BLOCKS_PER_STEP });
    for (const [chain, hold] of grown.holds) if (!holds.has(chain)) holds.set(chain, { ...hold, level });
    unfinished ||= grown.unfinished;
    weaker = cross[level] = grown.heads;
  }
  return { cross, holds, unfinished };
}
