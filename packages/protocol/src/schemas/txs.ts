import * as Schema from '@effect/schema/Schema';
import { TX_STATUSES } from '../levels';
import { ReceiptSchema } from './blocks';
import { Base64Schema, CountSchema, ErrorCodeSchema, HashSchema } from './scalars';

export const TxSchema = Schema.Struct({
  index: CountSchema,
  /** SHA-256 of the body. */
  id: HashSchema,
  /** Commits to this transaction and all before it. */
  chainHash: HashSchema,
  /** Base64. */
  body: Base64Schema,
});
export type Tx = typeof TxSchema.Type;

export const TxPageSchema = Schema.Struct({
  txs: Schema.Array(TxSchema),
  /** Where the next page starts. */
  next: CountSchema,
});
export type TxPage = typeof TxPageSchema.Type;

export const BatchSchema = Schema.Struct({
  number: CountSchema,
  start: CountSchema,
  end: CountSchema,
  timestamp: CountSchema,
  parent: HashSchema,
  /** Covers all transactions below `end`, as `root` does. */
  chainHash: HashSchema,
  root: HashSchema,
  hash: HashSchema,
  signature: Base64Schema,
  /** `end` and `root` as a C2SP signed checkpoint. */
  checkpoint: Schema.String,
});
/** A signed statement of the order of the transactions from `start` up to, and without, `end`. */
export type Batch = typeof BatchSchema.Type;

export const BatchPageSchema = Schema.Struct({ batches: Schema.Array(BatchSchema), next: CountSchema });
export type BatchPage = typeof BatchPageSchema.Type;

export const TimeIndexSchema = Schema.Struct({
  /** Every transaction below this index was signed before the time. */
  index: CountSchema,
  /** The first batch that was signed at or after the time. While there is none, `index` may still grow. */
  batch: Schema.NullOr(CountSchema),
  /** When that batch was signed. */
  timestamp: Schema.NullOr(CountSchema),
});
/** Where a time falls in a chain's order. */
export type TimeIndex = typeof TimeIndexSchema.Type;

export const SubmitResultSchema = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  /** The same bytes were sequenced before, and `index` is where. */
  duplicate: Schema.Boolean,
});
export type SubmitResult = typeof SubmitResultSchema.Type;

export const RefusalSchema = Schema.Struct({ code: ErrorCodeSchema, detail: Schema.String });
/** Why one transaction of a request was not sequenced. */
export type Refusal = typeof RefusalSchema.Type;

export const ItemErrorSchema = Schema.Struct({ error: RefusalSchema });
export type ItemError = typeof ItemErrorSchema.Type;

export const TxStateSchema = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  status: Schema.Literal(...TX_STATUSES),
  /** The number of its batch. */
  batch: Schema.NullOr(CountSchema),
  /** The number of its block. */
  block: Schema.NullOr(CountSchema),
  receipt: Schema.NullOr(ReceiptSchema),
});
/** How far a transaction has come. The last three fields are null until known. */
export type TxState = typeof TxStateSchema.Type;
