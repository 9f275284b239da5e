import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';
import { GROWTH } from '../merkle-log/stored';
import { Count, Hash } from '../stored';

export const StoredBatch = Schema.Struct({
  number: Count,
  start: Count,
  end: Count,
  timestamp: Count,
  parent: Hash,
  chainHash: Hash,
  root: Hash,
  hash: Hash,
  signature: Schema.String,
  checkpoint: Schema.String,
});

/** A transaction is waiting for a batch. The deadline is stored so that restarts cannot put it off. */
export const BatchOpened = defineEvent('BatchOpened', 1, { deadline: Count });

export const BatchSigned = defineEvent('BatchSigned', 1, { batch: StoredBatch, ...GROWTH });
export type BatchSigned = typeof BatchSigned.Type;

export const BatchMakerEvent = Schema.Union(BatchOpened, BatchSigned);
export type BatchMakerEvent = typeof BatchMakerEvent.Type;
