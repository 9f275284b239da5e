import * as Schema from '@effect/schema/Schema';
import { CountSchema, HashSchema } from '@pawl/protocol';
import { Bytes, defineEvent } from '@pawl/runtime';

export const ChainCreated = defineEvent('ChainCreated', 1, {
  origin: Schema.String,
  verifierKey: Schema.String,
});

/** The transactions from `start` up to, and without, `end` took their places. */
export const TxsSequenced = defineEvent('TxsSequenced', 1, {
  start: CountSchema,
  end: CountSchema,
  /** The chain hash before these transactions, so that the event can be read on its own. */
  fromChainHash: HashSchema,
  chainHash: HashSchema,
  /** 32 bytes each. */
  ids: Bytes,
  /** Each behind its 4-byte length. */
  bodies: Bytes,
});
export type TxsSequenced = typeof TxsSequenced.Type;

export const SequencerEvent = Schema.Union(ChainCreated, TxsSequenced);
export type SequencerEvent = typeof SequencerEvent.Type;
