import * as Schema from '@effect/schema/Schema';
import { Bytes, defineEvent } from '@pawl/runtime';
import { Count, Hash } from '../stored';

export const ChainCreated = defineEvent('ChainCreated', 1, {
  origin: Schema.String,
  verifierKey: Schema.String,
});

/** The transactions from `start` up to, and without, `end` took their places. */
export const TxsSequenced = defineEvent('TxsSequenced', 1, {
  start: Count,
  end: Count,
  /** The chain hash before these transactions, so that the event can be read on its own. */
  fromChainHash: Hash,
  chainHash: Hash,
  /** 32 bytes each. */
  ids: Bytes,
  /** Each behind its 4-byte length. */
  bodies: Bytes,
});
export type TxsSequenced = typeof TxsSequenced.Type;

export const SequencerEvent = Schema.Union(ChainCreated, TxsSequenced);
export type SequencerEvent = typeof SequencerEvent.Type;
