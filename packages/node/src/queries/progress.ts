import { batchMaker, locateBatch, sequencer } from '@pawl/actors';
import { TX_STATUSES, type TxState, type WaitLevel } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { Core } from '../core';
import { blockEnds, blockLocator } from './blocks';
import { settledEnds } from './heads';

/** For each level, the first index that has not reached it. */
export type Progress = Readonly<Record<WaitLevel, number>>;

export function progressOf(states: States, chain: string): Progress {
  return {
    sequenced: states.of(sequencer, chain).size,
    batched: states.of(batchMaker, chain).frontier.size,
    ...blockEnds(states, chain),
    ...settledEnds(states, chain),
  };
}

/** How far each of these sequenced transactions has come, by index. */
export function readTxStates(
  core: Core,
  chain: string,
  indexes: readonly number[],
): Promise<Map<number, Omit<TxState, 'id'>>> {
  return core.log.read(async (view, states) => {
    const progress = progressOf(states, chain);
    const locateBlock = blockLocator(core, view, states, chain);
    const found = new Map<number, Omit<TxState, 'id'>>();
    let batch: { number: number; end: number } | null = null;
    // In rising order, so that neighbours share a read.
    for (const index of indexes.toSorted((a, b) => a - b)) {
      if (index >= progress.batched) batch = null;
      else if (!batch || index >= batch.end) batch = await locateBatch(view, chain, index);
      const status = TX_STATUSES.findLast((each) => index < progress[each]) ?? 'sequenced';
      found.set(index, { index, status, batch: batch?.number ?? null, ...(await locateBlock(index)) });
    }
    return found;
  });
}
