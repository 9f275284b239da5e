import * as Schema from '@effect/schema/Schema';
import { BatchSchema, CountSchema, HashSchema } from '@pawl/protocol';
import { defineEvent } from '@pawl/runtime';

export const Frontier = Schema.Struct({ size: CountSchema, hashes: Schema.Array(HashSchema) });

/** A transaction is waiting for a batch. The deadline is stored so that restarts cannot put it off. */
export const BatchOpened = defineEvent('BatchOpened', 1, { deadline: CountSchema });

export const BatchSigned = defineEvent('BatchSigned', 1, {
  batch: BatchSchema,
  /** The Merkle tree's right edge after this batch. */
  frontier: Frontier,
  /** The hashes that this batch completed in tiles above level 0. */
  tileHashes: Schema.Array(Schema.Struct({ level: CountSchema, index: CountSchema, hash: HashSchema })),
});
export type BatchSigned = typeof BatchSigned.Type;

export const BatchMakerEvent = Schema.Union(BatchOpened, BatchSigned);
export type BatchMakerEvent = typeof BatchMakerEvent.Type;
