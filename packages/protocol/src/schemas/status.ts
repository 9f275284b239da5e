import * as Schema from '@effect/schema/Schema';
import type { ActorStatus, Blocked, ChainInfo, ClusterStatus, Head, Heads } from '../wire/status';
import type { NodeStatus, Problem } from '../wire/status';
import { CountSchema, ErrorCodeSchema, HashSchema } from './scalars';

// The hash is not a HashSchema: an EVM chain's starts with `0x`.
export const HeadSchema: Schema.Schema<Head> = Schema.Struct({ number: CountSchema, hash: Schema.String });

export const BlockedSchema: Schema.Schema<Blocked> = Schema.Struct({
  level: Schema.Literal('unsafe', 'safe', 'finalized'),
  block: CountSchema,
  source: Schema.NullOr(Schema.Struct({ chain: Schema.String, block: CountSchema, logIndex: CountSchema })),
  reason: Schema.String,
});

export const HeadsSchema: Schema.Schema<Heads> = Schema.Struct({
  localUnsafe: Schema.NullOr(HeadSchema),
  crossUnsafe: Schema.NullOr(HeadSchema),
  localSafe: Schema.NullOr(HeadSchema),
  crossSafe: Schema.NullOr(HeadSchema),
  localFinalized: Schema.NullOr(HeadSchema),
  crossFinalized: Schema.NullOr(HeadSchema),
  blocked: Schema.NullOr(BlockedSchema),
});

const chainInfo = {
  name: Schema.String,
  kind: Schema.Literal('sequenced', 'followed'),
  origin: Schema.NullOr(Schema.String),
  verifierKey: Schema.NullOr(Schema.String),
  size: CountSchema,
  chainHash: Schema.NullOr(HashSchema),
  archivedTo: CountSchema,
  paused: Schema.Boolean,
};

export const ChainInfoSchema: Schema.Schema<ChainInfo> = Schema.Struct(chainInfo);

export const ActorStatusSchema: Schema.Schema<ActorStatus> = Schema.Struct({
  chain: Schema.NullOr(Schema.String),
  actor: Schema.String,
  state: Schema.String,
  health: Schema.Literal('running', 'restarting', 'failed', 'stopped'),
  mailbox: Schema.Struct({ messages: CountSchema, bytes: CountSchema }),
  lag: CountSchema,
  restarts: CountSchema,
  error: Schema.NullOr(Schema.String),
});

const ClusterStatusSchema: Schema.Schema<ClusterStatus> = Schema.Struct({
  name: Schema.String,
  role: Schema.Literal('leader', 'standby', 'replica'),
  leader: Schema.NullOr(Schema.String),
  lag: CountSchema,
  tailBytes: CountSchema,
  members: Schema.Array(
    Schema.Struct({ url: Schema.NullOr(Schema.String), readOnly: Schema.Boolean, offset: CountSchema }),
  ),
  trouble: Schema.NullOr(Schema.String),
});

export const NodeStatusSchema: Schema.Schema<NodeStatus> = Schema.Struct({
  version: Schema.String,
  readOnly: Schema.Boolean,
  watermarks: Schema.Struct({ high: CountSchema, low: CountSchema }),
  chains: Schema.Array(Schema.Struct({ ...chainInfo, heads: HeadsSchema })),
  actors: Schema.Array(ActorStatusSchema),
  cluster: Schema.NullOr(ClusterStatusSchema),
});

export const ProblemSchema: Schema.Schema<Problem> = Schema.Struct({
  type: Schema.optional(Schema.String),
  title: Schema.String,
  status: CountSchema,
  code: ErrorCodeSchema,
  detail: Schema.String,
});
