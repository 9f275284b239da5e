import * as Schema from '@effect/schema/Schema';
import { BlockConfigSchema, BlockSchema, CountSchema, HashSchema } from '@pawl/protocol';
import { Bytes, defineEvent } from '@pawl/runtime';

export const AppIdentitySchema = Schema.Struct({ name: Schema.String, version: Schema.String });

/** But for block 0, it shares a commit with the block's first `TxsExecuted`, so no block is ever empty. */
export const BlockOpened = defineEvent('BlockOpened', 1, {
  number: CountSchema,
  timestamp: CountSchema,
  app: Schema.NullOr(AppIdentitySchema),
  configHash: HashSchema,
  /** What that is the hash of, if it is not the parent's too: `params` may be large. */
  newConfig: Schema.NullOr(BlockConfigSchema),
  /** What `genesis` or `migrate` wrote, in the format of `results.ts`. */
  setupWrites: Bytes,
});
export type BlockOpened = typeof BlockOpened.Type;

/** The transactions from `start` up to, and without, `end` joined the pending block. */
export const TxsExecuted = defineEvent('TxsExecuted', 1, {
  block: CountSchema,
  start: CountSchema,
  end: CountSchema,
  bodyBytes: CountSchema,
  gasUsed: CountSchema,
  logCount: CountSchema,
  consumedCount: CountSchema,
  /** Each one's receipt and writes, in the format of `results.ts`. Empty without an app. */
  results: Bytes,
});
export type TxsExecuted = typeof TxsExecuted.Type;

export const BlockSealed = defineEvent('BlockSealed', 1, {
  block: BlockSchema,
  /** The distinct blocks whose logs this one consumed, in the order of first use. */
  sources: Schema.Array(Schema.Struct({ chain: Schema.String, block: CountSchema })),
});
export type BlockSealed = typeof BlockSealed.Type;

export const BlockProducerEvent = Schema.Union(BlockOpened, TxsExecuted, BlockSealed);
export type BlockProducerEvent = typeof BlockProducerEvent.Type;
