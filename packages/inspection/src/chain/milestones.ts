// The events that took a transaction to each level. It reads no other chain's events, since those may be in cold storage.
import { locateRuns, progressOf } from '@pawl/actors';
import type { BatchSigned, BlockSealed, HeadsMoved, TxsExecuted, TxsSequenced } from '@pawl/actors';
import { WAIT_LEVELS, type Journey, type Milestone, type WaitLevel } from '@pawl/protocol';
import { snapshotAtOrBelow } from '@pawl/runtime';
import { orMissing, type ChainAt } from '../reading';

type Progressing = TxsSequenced | BatchSigned | TxsExecuted | BlockSealed | HeadsMoved;

/** The index below which an event says that transactions have each level. */
function endsIn(event: Progressing): Partial<Record<WaitLevel, number>> {
  switch (event.type) {
    case 'TxsSequenced':
      return { sequenced: event.end };
    case 'BatchSigned':
      return { batched: event.batch.end };
    case 'TxsExecuted':
      return { executed: event.end };
    case 'BlockSealed':
      return { sealed: event.block.end };
    case 'HeadsMoved':
      return { safe: event.cross.safe?.end, finalized: event.cross.finalized?.end };
    default:
      return {};
  }
}

export async function findMilestones(at: ChainAt, index: number): Promise<Journey['reached']> {
  const { view, states, chain, node } = at;
  const progress = progressOf(states, chain);
  let sequencedAt = 0;
  for await (const { offset } of locateRuns(view, chain, index, index + 1)) sequencedAt = offset;

  async function scanFor(level: WaitLevel): Promise<Milestone | undefined> {
    const after =
      level === 'sequenced' ? sequencedAt - 1 : await lastOffsetWithout(at, level, index, sequencedAt);
    for await (const record of view.scanStream(chain, after)) {
      const { offset, time, event } = at.catalog.decode(record);
      if ((endsIn(event as Progressing)[level] ?? 0) > index) return { offset, time };
    }
    return undefined;
  }
  const levels = WAIT_LEVELS.filter((level) => index < progress[level]);
  const found = await Promise.all(levels.map((level) => orMissing(scanFor(level), node)));
  return Object.fromEntries(levels.map((level, i) => [level, found[i]]));
}

/** The offset of the last snapshot in which the transaction lacks the level, or `floor` if that is later. */
async function lastOffsetWithout(
  { view, catalog, chain }: ChainAt,
  level: WaitLevel,
  index: number,
  floor: number,
): Promise<number> {
  let found = 0;
  for (let low = floor, high = view.offset; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    const states = await snapshotAtOrBelow(view, catalog, middle);
    if (index >= progressOf(states, chain)[level]) [found, low] = [states.offset, middle];
    else high = states.offset - 1;
  }
  return Math.max(found, floor);
}
