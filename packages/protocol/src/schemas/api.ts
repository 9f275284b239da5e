// The schemas that the table of routes names.
import * as Schema from '@effect/schema/Schema';
import { WAIT_LEVELS } from '../levels';
import { MAX_WAIT_MS } from '../limits';
import {
  BlockContentsSchema,
  BlockPageSchema,
  BlockSchema,
  LogPageSchema,
  PendingBlockSchema,
  QueryAnswerSchema,
  StatePageSchema,
  StateValueSchema,
} from './blocks';
import { ReceiptProofSchema, StateProofSchema } from './proofs';
import { CountSchema, HashSchema } from './scalars';
import { ChainInfoSchema, HeadsSchema, NodeStatusSchema, ProblemSchema, ReloadedSchema } from './status';
import {
  BatchPageSchema,
  BatchSchema,
  ItemErrorSchema,
  SubmitResultSchema,
  TimeIndexSchema,
  TxPageSchema,
  TxStateSchema,
} from './txs';

const Submitted = Schema.Union(
  SubmitResultSchema,
  Schema.extend(TxStateSchema, Schema.Struct({ duplicate: Schema.Boolean })),
);

export const BODY_SCHEMAS = {
  Batch: BatchSchema,
  BatchPage: BatchPageSchema,
  Block: Schema.extend(Schema.Union(BlockSchema, PendingBlockSchema), BlockContentsSchema),
  BlockPage: BlockPageSchema,
  BulkAnswer: Schema.Struct({ results: Schema.Array(Schema.Union(Submitted, ItemErrorSchema)) }),
  BulkRequest: Schema.Struct({
    txs: Schema.Array(Schema.String),
    encoding: Schema.optional(Schema.Literal('utf8', 'base64')),
  }),
  ChainInfo: ChainInfoSchema,
  ChainList: Schema.Struct({ chains: Schema.Array(ChainInfoSchema) }),
  Document: Schema.Record({ key: Schema.String, value: Schema.Unknown }),
  Fine: Schema.Struct({ ok: Schema.Literal(true) }),
  Heads: HeadsSchema,
  HeldRequest: Schema.Struct({ ids: Schema.Array(HashSchema) }),
  LogPage: LogPageSchema,
  NodeStatus: NodeStatusSchema,
  Problem: ProblemSchema,
  Proof: Schema.Struct({ hashes: Schema.Array(HashSchema) }),
  QueryAnswer: QueryAnswerSchema,
  ReceiptProof: ReceiptProofSchema,
  Reloaded: ReloadedSchema,
  Settlement: Schema.Struct({
    safe: Schema.optional(CountSchema),
    finalized: Schema.optional(CountSchema),
    confirm: Schema.optional(Schema.Literal('local', 'manual', 'evm', 'quorum')),
  }),
  StatePage: StatePageSchema,
  StateProof: StateProofSchema,
  StateValue: StateValueSchema,
  Submitted,
  TimeIndex: TimeIndexSchema,
  Transfer: Schema.Struct({ to: Schema.String }),
  Transferred: Schema.Struct({ leader: Schema.String }),
  TxPage: TxPageSchema,
  TxState: TxStateSchema,
};

const countOr = <Word extends string>(
  ...words: [Word, ...Word[]]
): { schema: Schema.Schema<number | Word>; expected: string } => ({
  schema: Schema.Union(CountSchema, Schema.Literal(...words)),
  expected: `a whole number or ${words.join(' or ')}`,
});

/** `expected` ends the sentence that refuses another value. */
export const PARAMETER_KINDS = {
  text: { schema: Schema.String, expected: 'text' },
  /** Text whose slashes are part of the URL's path. */
  path: { schema: Schema.String, expected: 'text' },
  count: { schema: CountSchema, expected: 'a whole number of at least 0' },
  limit: { schema: Schema.Int.pipe(Schema.positive()), expected: 'a whole number of at least 1' },
  duration: {
    schema: Schema.Int.pipe(Schema.between(0, MAX_WAIT_MS)),
    expected: `a whole number from 0 to ${MAX_WAIT_MS}`,
  },
  flag: { schema: Schema.Boolean, expected: 'true or false' },
  hash: { schema: HashSchema, expected: '64 lowercase hex digits' },
  level: { schema: Schema.Literal(...WAIT_LEVELS), expected: `one of ${WAIT_LEVELS.join(', ')}` },
  role: { schema: Schema.Literal('leader'), expected: 'leader' },
  countOrLatest: countOr('latest'),
  blockNumber: countOr('latest', 'pending'),
};
