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

const LIMITS = { maxTxs: Count, maxBytes: Count, maxGas: Count };

export const StoredConfig = Schema.Struct({
  app: Schema.NullOr(AppIdentity),
  // Declared, not composed: a decoder that copies objects would lose a key named `__proto__`.
  params: Schema.declare(isJson, { identifier: 'Json' }),
  ...LIMITS,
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

/**
 * Opens a block that a mirror has copied without running it. The public API has one diff for a block and no `params`,
 * so the results that follow have no writes. All of the block shares one commit.
 */
export const BlockCopied = defineEvent('BlockCopied', 1, {
  number: Count,
  timestamp: Count,
  /** No signature vouches for this, nor for the limits. */
  app: Schema.NullOr(AppIdentity),
  configHash: Hash,
  /** Null if the config is the parent's too. */
  newLimits: Schema.NullOr(Schema.Struct(LIMITS)),
  /** In the format of `results.ts`. */
  diff: Bytes,
});

export type Opening = BlockOpened | typeof BlockCopied.Type;

export const isOpening = (event: BlockProducerEvent): event is Opening =>
  event.type === 'BlockOpened' || event.type === 'BlockCopied';

/** The writes of a block that are in none of its results. */
export const writesOnOpening = (event: Opening): Uint8Array =>
  event.type === 'BlockOpened' ? event.setupWrites : event.diff;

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

export const BlockProducerEvent = Schema.Union(BlockOpened, BlockCopied, TxsExecuted, BlockSealed);
export type BlockProducerEvent = typeof BlockProducerEvent.Type;
