import * as Schema from '@effect/schema/Schema';
import { isJson } from '../canonical-json';
import type { Json } from '../json';
import { Base64Schema, CountSchema, HashSchema, JsonSchema } from './scalars';

export const PendingBlockSchema = Schema.Struct({
  number: CountSchema,
  start: CountSchema,
  end: CountSchema,
  timestamp: CountSchema,
});
/** The block that is still taking transactions. */
export type PendingBlock = typeof PendingBlockSchema.Type;

export const BlockSchema = Schema.Struct({
  ...PendingBlockSchema.fields,
  parent: HashSchema,
  chainHash: HashSchema,
  receiptsRoot: HashSchema,
  stateHash: HashSchema,
  configHash: HashSchema,
  hash: HashSchema,
  signature: Base64Schema,
});
/** A signed statement of what the transactions from `start` up to, and without, `end` did. */
export type Block = typeof BlockSchema.Type;

export const BlockConfigSchema = Schema.Struct({
  app: Schema.NullOr(Schema.Struct({ name: Schema.String, version: Schema.String })),
  params: JsonSchema,
  maxTxs: CountSchema,
  maxBytes: CountSchema,
  maxGas: CountSchema,
});
/** The rules under which a block opened. */
export type BlockConfig = typeof BlockConfigSchema.Type;

export const PublicConfigSchema = BlockConfigSchema.omit('params');
/** A block's config without its `params`, which may be secret. */
export type PublicConfig = typeof PublicConfigSchema.Type;

export const LogSchema = Schema.Struct({
  /** Counts through the block. */
  logIndex: CountSchema,
  topic: Schema.String,
  data: JsonSchema,
});
export type Log = typeof LogSchema.Type;

export const ConsumedSchema = Schema.Struct({
  chain: Schema.String,
  block: CountSchema,
  logIndex: CountSchema,
  hash: HashSchema,
});
/** Another chain's log on which a transaction depends. */
export type Consumed = typeof ConsumedSchema.Type;

export const REVERT_CODES = ['app', 'gas', 'limit', 'timeout', 'not_yet', 'no_such_log'] as const;

export const ReceiptSchema = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  outcome: Schema.Literal('succeeded', 'reverted'),
  code: Schema.NullOr(Schema.Literal(...REVERT_CODES)),
  /** Free text, which no hash covers. */
  reason: Schema.NullOr(Schema.String),
  output: JsonSchema,
  gasUsed: CountSchema,
  logs: Schema.Array(LogSchema),
  consumed: Schema.Array(ConsumedSchema),
});
export type Receipt = typeof ReceiptSchema.Type;

/** Each key that a block wrote, with its last value, or null if it was deleted. */
export type Diff = Readonly<Record<string, Json>>;
export const DiffSchema: Schema.Schema<Diff> = Schema.declare(
  (value): value is Diff =>
    typeof value === 'object' && value !== null && !Array.isArray(value) && isJson(value),
  {
    title: 'diff',
    jsonSchema: { type: 'object', description: 'each key written, with its last value or null if deleted' },
    arbitrary: () => (fc) => fc.dictionary(fc.string(), fc.option(fc.integer())),
  },
);

export const BlockContentsSchema = Schema.Struct({
  receipts: Schema.optional(Schema.Array(ReceiptSchema)),
  diff: Schema.optional(DiffSchema),
  config: Schema.optional(PublicConfigSchema),
});
/** What a block carries when asked for it. */
export type BlockContents = typeof BlockContentsSchema.Type;

export const BlockPageSchema = Schema.Struct({
  blocks: Schema.Array(Schema.Struct({ ...BlockSchema.fields, ...BlockContentsSchema.fields })),
  /** Where the next page starts. */
  next: CountSchema,
});

const StateEntrySchema = Schema.Struct({ key: Schema.String, value: JsonSchema });

export const StateValueSchema = Schema.Struct({
  ...StateEntrySchema.fields,
  /** The value holds after all transactions below this index. */
  executedTo: CountSchema,
});
export type StateValue = typeof StateValueSchema.Type;

export const StatePageSchema = Schema.Struct({
  entries: Schema.Array(StateEntrySchema),
  /** The `after` of the next page, or null on the last. */
  next: Schema.NullOr(Schema.String),
  executedTo: CountSchema,
});
export type StatePage = typeof StatePageSchema.Type;

export const QueryAnswerSchema = Schema.Struct({
  result: JsonSchema,
  /** The query read the state after all transactions below this index. */
  executedTo: CountSchema,
});
export type QueryAnswer = typeof QueryAnswerSchema.Type;

const SequencedLogEntrySchema = Schema.Struct({ block: CountSchema, ...LogSchema.fields });
export type SequencedLogEntry = typeof SequencedLogEntrySchema.Type;

const FollowedLogEntrySchema = Schema.Struct({
  block: CountSchema,
  logIndex: CountSchema,
  origin: Schema.String,
  topics: Schema.Array(Schema.String),
  data: Schema.String,
});
/** A log of an EVM chain, in lowercase `0x` hex. */
export type FollowedLogEntry = typeof FollowedLogEntrySchema.Type;

const LogEntrySchema = Schema.Union(SequencedLogEntrySchema, FollowedLogEntrySchema);
export type LogEntry = typeof LogEntrySchema.Type;

export const LogPageSchema = Schema.Struct({
  logs: Schema.Array(LogEntrySchema),
  /** The `from` of the next page: a block, or `BLOCK:LOG_INDEX` inside one that is too large for a page. */
  next: Schema.Union(CountSchema, Schema.String),
});
export type LogPage = typeof LogPageSchema.Type;
