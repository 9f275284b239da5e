import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';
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

export const Frontier = Schema.Struct({ size: Count, hashes: Schema.Array(Hash) });

/** A transaction is waiting for a batch. The deadline is stored so that restarts cannot put it off. */
export const BatchOpened = defineEvent('BatchOpened', 1, { deadline: Count });

export const BatchSigned = defineEvent('BatchSigned', 1, {
  batch: StoredBatch,
  /** The Merkle tree's right edge after this batch. */
  frontier: Frontier,
  /** The hashes that this batch completed in tiles above level 0. */
  tileHashes: Schema.Array(Schema.Struct({ level: Count, index: Count, hash: Hash })),
});
export type BatchSigned = typeof BatchSigned.Type;

export const BatchMakerEvent = Schema.Union(BatchOpened, BatchSigned);
export type BatchMakerEvent = typeof BatchMakerEvent.Type;
