import * as Schema from '@effect/schema/Schema';
import { BlockSchema, ReceiptSchema } from './blocks';
import { CountSchema, HashSchema, JsonSchema } from './scalars';

const StatePathSchema = Schema.Struct({
  /** From the leaf up. */
  siblings: Schema.Array(HashSchema),
  /** For an absent key: the leaf of another key at which its path ends, or null if it ends at an empty subtree. */
  other: Schema.NullOr(Schema.Struct({ keyHash: HashSchema, valueHash: HashSchema })),
});
/** The way from a key's place in the state tree up to the root. */
export type StatePath = typeof StatePathSchema.Type;

export const StateProofSchema = Schema.Struct({
  key: Schema.String,
  /** Null if the key is absent. */
  value: JsonSchema,
  ...StatePathSchema.fields,
  /** The key had this value after this block. */
  block: CountSchema,
  blockHash: HashSchema,
  stateRoot: HashSchema,
  /** A C2SP tlog-proof of the block's entry in the block log. */
  logProof: Schema.String,
});
export type StateProof = typeof StateProofSchema.Type;

export const ReceiptProofSchema = Schema.Struct({
  receipt: ReceiptSchema,
  /** From the receipt up to the block's `receiptsRoot`. */
  hashes: Schema.Array(HashSchema),
  block: BlockSchema,
  /** Null if the block's entry has none. */
  stateRoot: Schema.NullOr(HashSchema),
  /** A C2SP tlog-proof of the block's entry in the block log. */
  logProof: Schema.String,
});
export type ReceiptProof = typeof ReceiptProofSchema.Type;
