import * as Schema from '@effect/schema/Schema';
import { isJson } from '@pawl/protocol';
import { Bytes, defineEvent } from '@pawl/runtime';
import { Count, Hash } from '../stored';

export const AppIdentity = Schema.Struct({ name: Schema.String, version: Schema.String });
export type AppIdentity = typeof AppIdentity.Type;

export const StoredBlock = Schema.Struct({
  number: Count,
  start: Count,
  end: Count,
  timestamp: Count,
  parent: Hash,
  chainHash: Hash,
  receiptsRoot: Hash,
  stateHash: Hash,
  configHash: Hash,
  hash: Hash,
  signature: Schema.String,
});

const StoredConfig = Schema.Struct({
  app: Schema.NullOr(AppIdentity),
  // Declared, not composed: a decoder that copies objects would lose a key named `__proto__`.
  params: Schema.declare(isJson, { identifier: 'Json' }),
  maxTxs: Count,
  maxBytes: Count,
  maxGas: Count,
});

/** But for block 0, it shares a commit with the block's first `TxsExecuted`, so no block is ever empty. */
export const BlockOpened = defineEvent('BlockOpened', 1, {
  number: Count,
  timestamp: Count,
  app: Schema.NullOr(AppIdentity),
  configHash: Hash,
  /** What that is the hash of, if it is not the parent's too: `params` may be large. */
  newConfig: Schema.NullOr(StoredConfig),
  /** What `genesis` or `migrate` wrote, in the format of `results.ts`. */
  setupWrites: Bytes,
});
export type BlockOpened = typeof BlockOpened.Type;

/** The transactions from `start` up to, and without, `end` joined the pending block. */
export const TxsExecuted = defineEvent('TxsExecuted', 1, {
  block: Count,
  start: Count,
  end: Count,
  bodyBytes: Count,
  gasUsed: Count,
  logCount: Count,
  consumedCount: Count,
  /** Each one's receipt and writes, in the format of `results.ts`. Empty without an app. */
  results: Bytes,
});
export type TxsExecuted = typeof TxsExecuted.Type;

export const BlockSealed = defineEvent('BlockSealed', 1, {
  block: StoredBlock,
  /** The distinct blocks whose logs this one consumed, in the order of first use. */
  sources: Schema.Array(Schema.Struct({ chain: Schema.String, block: Count })),
});
export type BlockSealed = typeof BlockSealed.Type;

export const BlockProducerEvent = Schema.Union(BlockOpened, TxsExecuted, BlockSealed);
export type BlockProducerEvent = typeof BlockProducerEvent.Type;
