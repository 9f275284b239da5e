import { firstBatchWhere, PawlError, unixMs, type Batch } from '@pawl/protocol';
import type { OrderQueries } from '../api';
import type { Core } from '../core';
import { requireWitnessedHead } from '../gatherer/witnessed';
import { logQueries, type LogQueries } from '../merkle-log/queries';
import { noneYet } from '../mirror/none-yet';
import { pageLimit, requireCount } from '../queries/arguments';
import { indexOfId } from '../sequencer/queries';
import { batchMaker } from './model';
import { signedBatches, storedTxLog } from './projection';

export interface BatchQueries extends Omit<OrderQueries, 'txs' | 'tx'>, Pick<LogQueries, 'tile'> {}

/** Batches, and the tree that they sign. */
export function batchQueries(core: Core, chain: string): BatchQueries {
  const { log } = core;

  function latest(): Batch {
    const batch = log.durable.of(batchMaker, chain).latest;
    if (!batch) throw noneYet(core, chain, 'batches');
    return batch;
  }

  const { tlogProof, ...tree } = logQueries(
    log,
    chain,
    storedTxLog,
    () => {
      const { end, checkpoint } = latest();
      return { size: end, checkpoint };
    },
    () => requireWitnessedHead(core, chain, 'txs'),
  );

  return {
    ...tree,
    async batch(number) {
      if (number === 'latest') return latest();
      requireCount('a batch number', number);
      if (number > latest().number)
        throw new PawlError('not_found', `there is no batch ${number}; the latest is ${latest().number}`);
      return log.read((view) => signedBatches.get(view, chain, number));
    },
    async batches({ from = 0, limit } = {}) {
      const signed = (log.durable.of(batchMaker, chain).latest?.number ?? -1) + 1;
      const count = Math.min(Math.max(0, signed - requireCount('from', from)), pageLimit(limit));
      const batches = await log.read((view) => signedBatches.getRange(view, chain, from, count));
      return { batches, next: from + batches.length };
    },
    async indexAt(time) {
      const [ms, newest] = [unixMs(time), latest()];
      if (newest.timestamp < ms) return { index: newest.end, batch: null, timestamp: null };
      const { start, number, timestamp } = await log.read((view) =>
        firstBatchWhere(
          (batch) => batch.timestamp >= ms,
          newest,
          (number) => signedBatches.get(view, chain, number),
        ),
      );
      return { index: start, batch: number, timestamp };
    },
    async proof(id, options) {
      const index = await indexOfId(core, chain, id);
      if (index >= latest().end) throw new PawlError('not_yet', `transaction ${index} is not in a batch yet`);
      return tlogProof(index, options);
    },
  };
}
