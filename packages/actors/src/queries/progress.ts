import { TX_STATUSES, type TxState, type WaitLevel } from '@pawl/protocol';
import type { Line, States } from '@pawl/runtime';
import { batchedTo, batchMaker } from '../batch-maker/model';
import { signedBatches } from '../batch-maker/projection';
import { blockEnds, blockLocator } from '../block-producer/queries';
import type { Core } from '../core';
import { settledEnds } from '../head-tracker/queries';
import type { Place } from '../header-tables';
import { sequencer } from '../sequencer/model';

/** For each level, the first index that has not reached it. */
export type Progress = Readonly<Record<WaitLevel, number>>;

export function progressOf(states: States, chain: string): Progress {
  return {
    sequenced: states.of(sequencer, chain).size,
    batched: batchedTo(states, chain),
    ...blockEnds(states, chain),
    ...settledEnds(states, chain),
  };
}

/** The index below which transactions are durable, and no batch that is not yet durable will end. */
export function clearOfBatches({ log }: Core, chain: string, maxBatchTxs: number): number {
  const [durable, signed] = [log.durable.of(batchMaker, chain), log.latest.of(batchMaker, chain)];
  const batched = durable.frontier.size;
  // Batches on their way to the disk only hold the answer back, so nothing of them shows.
  const onTheirWay = (signed.latest?.number ?? 0) - (durable.latest?.number ?? 0);
  if (onTheirWay > 1) return batched;
  const nextEnd = onTheirWay === 1 ? signed.frontier.size : batched + maxBatchTxs;
  return Math.min(log.durable.of(sequencer, chain).size, nextEnd);
}

/**
 * How far each of these sequenced transactions has come, by index.
 * Null if their receipts, each as often as it is asked for, take more than `maxReceiptBytes` as JSON.
 */
export function readTxStates(
  core: Core,
  chain: string,
  indexes: readonly number[],
  turns: Line,
  maxReceiptBytes = Infinity,
): Promise<Map<number, Omit<TxState, 'id'>> | null> {
  return core.log.read(async (view, states) => {
    const progress = progressOf(states, chain);
    const locateBlock = blockLocator(core, view, states, chain);
    const { latest } = states.of(batchMaker, chain);
    const found = new Map<number, Omit<TxState, 'id'>>();
    let batch: Place | null = null;
    let receiptBytes = 0;
    // In rising order, so that neighbours share a read.
    for (const index of indexes.toSorted((a, b) => a - b)) {
      if (index >= progress.batched) batch = null;
      else if (latest && index >= latest.start) batch = latest;
      else if (!batch || index >= batch.end) batch = await signedBatches.locate(view, chain, index);
      const status = TX_STATUSES.findLast((each) => index < progress[each]) ?? 'sequenced';
      const { block, receipt } = await locateBlock(index);
      const bytes = receipt ? Buffer.byteLength(JSON.stringify(receipt)) : 0;
      if ((receiptBytes += bytes) > maxReceiptBytes) return null;
      await turns.take({ items: 1, bytes });
      found.set(index, { index, status, batch: batch?.number ?? null, block, receipt });
    }
    return found;
  });
}
