import { canonicalJson, isCount, type Blocked } from '@pawl/protocol';
import { missingRow } from '../missing-row';
import { crossHeads, type CrossHeads } from './cross-heads';
import { HeadsMoved, type HeadTrackerEvent, type Position, type Positions } from './events';
import { Cut, type Graph } from './graph';
import { byLevel, LEVELS, type ByLevel } from './levels';
import { positionOf, type TrackedChain } from './model';

/** Chains of one kind. Those of the other kind are either final for them, or out of their reach. */
export interface Family {
  /** Each as it is recorded, and its local heads as they are now. */
  readonly chains: readonly { readonly tracked: TrackedChain; readonly local: Positions }[];
  readonly graph: Graph;
  /** The last block at or below a height. */
  readonly readPosition: (chain: string, number: number) => Promise<Position | null>;
}

export interface Moves {
  readonly events: readonly HeadTrackerEvent[];
  /** The heads can go further without any news. */
  readonly unfinished: boolean;
}

/** One event for each chain whose heads, or what blocks them, changed. */
export async function moveHeads({ chains, graph, readPosition }: Family): Promise<Moves> {
  const cutsOf = (heads: (chain: Family['chains'][number]) => Positions): ByLevel<Cut> =>
    byLevel((level) => new Cut(chains.map((chain) => [chain.tracked.name, heads(chain)[level].number])));
  const { cross, holds, unfinished } = await crossHeads(
    graph,
    cutsOf(({ local }) => local),
    cutsOf(({ tracked }) => tracked.cross),
  );

  const events: HeadsMoved[] = [];
  for (const { tracked, local } of chains) {
    const chain = tracked.name;
    const known = [...Object.values(local), ...Object.values(tracked.cross)];
    const positions = { ...tracked.cross };
    for (const level of LEVELS) {
      const number = cross[level].of(chain);
      const found = known.find((head) => head.number === number) ?? (await readPosition(chain, number));
      if (!found) throw missingRow(chain, `block ${number}`);
      positions[level] = positionOf(found);
    }
    const moved = { local: changes(tracked.local, local), cross: changes(tracked.cross, positions) };
    const blocked = blockedBy(holds.get(chain));
    if (
      Object.keys({ ...moved.local, ...moved.cross }).length > 0 ||
      canonicalJson(blocked) !== canonicalJson(tracked.blocked)
    )
      events.push(HeadsMoved.make({ chain, ...moved, blocked }));
  }
  return { events, unfinished };
}

function changes(before: Positions, after: Positions): Partial<Positions> {
  return Object.fromEntries(
    LEVELS.filter((level) => before[level].hash !== after[level].hash).map((level) => [level, after[level]]),
  );
}

function blockedBy(hold: ReturnType<CrossHeads['holds']['get']>): Blocked | null {
  if (!hold) return null;
  const { level, message, flaw } = hold;
  const { source } = message;
  return {
    level,
    block: message.block,
    source: source && isCount(source.block) && isCount(source.logIndex) ? source : null,
    reason: `${flaw.code}: ${flaw.detail}`,
  };
}
