import * as Schema from '@effect/schema/Schema';
import type { Batch, BatchPage, ItemError, Refusal, SubmitResult, Tx, TxPage, TxState } from '../wire/txs';
import { TX_STATUSES, WAIT_LEVELS, type TxStatus, type WaitLevel } from '../wire/txs';
import { ReceiptSchema } from './blocks';
import { Base64Schema, CountSchema, ErrorCodeSchema, HashSchema } from './scalars';

export const TxSchema: Schema.Schema<Tx> = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  chainHash: HashSchema,
  body: Base64Schema,
});

export const TxPageSchema: Schema.Schema<TxPage> = Schema.Struct({
  txs: Schema.Array(TxSchema),
  next: CountSchema,
});

export const BatchSchema: Schema.Schema<Batch> = Schema.Struct({
  number: CountSchema,
  start: CountSchema,
  end: CountSchema,
  timestamp: CountSchema,
  parent: HashSchema,
  chainHash: HashSchema,
  root: HashSchema,
  hash: HashSchema,
  signature: Base64Schema,
  checkpoint: Schema.String,
});

export const BatchPageSchema: Schema.Schema<BatchPage> = Schema.Struct({
  batches: Schema.Array(BatchSchema),
  next: CountSchema,
});

export const SubmitResultSchema: Schema.Schema<SubmitResult> = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  duplicate: Schema.Boolean,
});

export const RefusalSchema: Schema.Schema<Refusal> = Schema.Struct({
  code: ErrorCodeSchema,
  detail: Schema.String,
});

export const ItemErrorSchema: Schema.Schema<ItemError> = Schema.Struct({ error: RefusalSchema });

export const TxStatusSchema: Schema.Schema<TxStatus> = Schema.Literal(...TX_STATUSES);

export const WaitLevelSchema: Schema.Schema<WaitLevel> = Schema.Literal(...WAIT_LEVELS);

export const TxStateSchema: Schema.Schema<TxState> = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  status: TxStatusSchema,
  batch: Schema.NullOr(CountSchema),
  block: Schema.NullOr(CountSchema),
  receipt: Schema.NullOr(ReceiptSchema),
});
