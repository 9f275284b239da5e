import * as Schema from '@effect/schema/Schema';
import { ZERO_HASH } from '@pawl/protocol';
import { defineModel } from '@pawl/runtime';
import { Count, Hash } from '../stored';
import { AppIdentity, BlockProducerEvent, StoredBlock, type Opening } from './events';
import { projectBlockEvent, TABLES } from './projection';

const Pending = Schema.Struct({
  number: Count,
  start: Count,
  end: Count,
  timestamp: Count,
  configHash: Hash,
  bodyBytes: Count,
  gasUsed: Count,
  logCount: Count,
  resultBytes: Count,
});
export type Pending = typeof Pending.Type;

const BlockProducerState = Schema.Struct({
  /** The last sealed block. */
  latest: Schema.NullOr(StoredBlock),
  pending: Schema.NullOr(Pending),
  /** The last app that a block opened under, which is the one that the app state is made for. */
  app: Schema.NullOr(AppIdentity),
});
export type BlockProducerState = typeof BlockProducerState.Type;

/** The first index that is in no block. */
export function executedTo({ pending, latest }: BlockProducerState): number {
  return (pending ?? latest)?.end ?? 0;
}

export function nextBlockNumber({ latest }: BlockProducerState): number {
  return latest ? latest.number + 1 : 0;
}

export function emptyBlock(state: BlockProducerState, { number, timestamp, configHash }: Opening): Pending {
  const start = executedTo(state);
  return {
    number,
    start,
    end: start,
    timestamp,
    configHash,
    bodyBytes: 0,
    gasUsed: 0,
    logCount: 0,
    resultBytes: 0,
  };
}

export const blockProducer = defineModel<BlockProducerState, BlockProducerEvent>({
  kind: 'block-producer',
  events: BlockProducerEvent,
  state: BlockProducerState,
  initial: { latest: null, pending: null, app: null },
  evolve(state, event) {
    const { latest, pending } = state;
    switch (event.type) {
      case 'BlockOpened':
      case 'BlockCopied':
        if (pending || event.number !== nextBlockNumber(state)) {
          throw new Error(`block ${event.number} is not the next to open`);
        }
        return { latest, pending: emptyBlock(state, event), app: event.app ?? state.app };
      case 'TxsExecuted':
        if (pending?.number !== event.block || pending.end !== event.start) {
          throw new Error(`results from ${event.start} do not continue a pending block ${event.block}`);
        }
        return {
          ...state,
          pending: {
            ...pending,
            end: event.end,
            bodyBytes: pending.bodyBytes + event.bodyBytes,
            gasUsed: pending.gasUsed + event.gasUsed,
            logCount: pending.logCount + event.logCount,
            resultBytes: pending.resultBytes + event.results.length,
          },
        };
      case 'BlockSealed': {
        const { block } = event;
        if (
          pending?.number !== block.number ||
          pending.end !== block.end ||
          block.parent !== (latest?.hash ?? ZERO_HASH)
        ) {
          throw new Error(`block ${block.number} is not the pending block`);
        }
        return { ...state, latest: block, pending: null };
      }
    }
  },
  tables: TABLES,
  project: (event, { stream, offset }) => projectBlockEvent(stream, offset, event),
  isSigned: (event) => event.type === 'BlockSealed',
});
