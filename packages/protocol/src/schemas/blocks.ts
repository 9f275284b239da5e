import * as Schema from '@effect/schema/Schema';
import { isJson } from '../canonical-json';
import type { Block, BlockConfig, BlockContents, Consumed, Diff, Log, PendingBlock } from '../wire/blocks';
import type { LogEntry, LogPage, Receipt, StatePage, StateValue } from '../wire/blocks';
import { REVERT_CODES } from '../wire/blocks';
import { Base64Schema, CountSchema, HashSchema, JsonSchema } from './scalars';

const span = { number: CountSchema, start: CountSchema, end: CountSchema, timestamp: CountSchema };
const log = { logIndex: CountSchema, topic: Schema.String, data: JsonSchema };
const entry = { key: Schema.String, value: JsonSchema };

export const PendingBlockSchema: Schema.Schema<PendingBlock> = Schema.Struct(span);

export const BlockSchema: Schema.Schema<Block> = Schema.Struct({
  ...span,
  parent: HashSchema,
  chainHash: HashSchema,
  receiptsRoot: HashSchema,
  stateHash: HashSchema,
  configHash: HashSchema,
  hash: HashSchema,
  signature: Base64Schema,
});

export const BlockConfigSchema: Schema.Schema<BlockConfig> = Schema.Struct({
  app: Schema.NullOr(Schema.Struct({ name: Schema.String, version: Schema.String })),
  params: JsonSchema,
  maxTxs: CountSchema,
  maxBytes: CountSchema,
  maxGas: CountSchema,
});

export const LogSchema: Schema.Schema<Log> = Schema.Struct(log);

export const ConsumedSchema: Schema.Schema<Consumed> = Schema.Struct({
  chain: Schema.String,
  block: CountSchema,
  logIndex: CountSchema,
  hash: HashSchema,
});

export const ReceiptSchema: Schema.Schema<Receipt> = Schema.Struct({
  index: CountSchema,
  id: HashSchema,
  outcome: Schema.Literal('succeeded', 'reverted'),
  code: Schema.NullOr(Schema.Literal(...REVERT_CODES)),
  reason: Schema.NullOr(Schema.String),
  output: JsonSchema,
  gasUsed: CountSchema,
  logs: Schema.Array(LogSchema),
  consumed: Schema.Array(ConsumedSchema),
});

export const DiffSchema: Schema.Schema<Diff> = Schema.declare(
  (value): value is Diff =>
    typeof value === 'object' && value !== null && !Array.isArray(value) && isJson(value),
  {
    title: 'diff',
    jsonSchema: { type: 'object', description: 'each key written, with its last value or null if deleted' },
    arbitrary: () => (fc) => fc.dictionary(fc.string(), fc.option(fc.integer())),
  },
);

export const BlockContentsSchema: Schema.Schema<BlockContents> = Schema.Struct({
  receipts: Schema.optional(Schema.Array(ReceiptSchema)),
  diff: Schema.optional(DiffSchema),
});

export const StateValueSchema: Schema.Schema<StateValue> = Schema.Struct({
  ...entry,
  executedTo: CountSchema,
});

export const StatePageSchema: Schema.Schema<StatePage> = Schema.Struct({
  entries: Schema.Array(Schema.Struct(entry)),
  next: Schema.NullOr(Schema.String),
  executedTo: CountSchema,
});

export const LogEntrySchema: Schema.Schema<LogEntry> = Schema.Union(
  Schema.Struct({ block: CountSchema, ...log }),
  Schema.Struct({
    block: CountSchema,
    logIndex: CountSchema,
    origin: Schema.String,
    topics: Schema.Array(Schema.String),
    data: Schema.String,
  }),
);

export const LogPageSchema: Schema.Schema<LogPage> = Schema.Struct({
  logs: Schema.Array(LogEntrySchema),
  next: Schema.Union(CountSchema, Schema.String),
});
