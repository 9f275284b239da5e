// The hash is not a HashSchema: an EVM chain's starts with `0x`.
import * as Schema from '@effect/schema/Schema';
import { CountSchema, ErrorCodeSchema, HashSchema } from './scalars';

export const HeadSchema = Schema.Struct({ number: CountSchema, hash: Schema.String });
export type Head = typeof HeadSchema.Type;

export const BlockedSchema = Schema.Struct({
  /** The weakest level at which the head is held. */
  level: Schema.Literal('unsafe', 'safe', 'finalized'),
  /** The block of this chain that holds the message. */
  block: CountSchema,
  /** The log that the message points to, or null if it is malformed. */
  source: Schema.NullOr(Schema.Struct({ chain: Schema.String, block: CountSchema, logIndex: CountSchema })),
  reason: Schema.String,
});
/** The message that holds a cross head behind its local head. */
export type Blocked = typeof BlockedSchema.Type;

export const HeadsSchema = Schema.Struct({
  localUnsafe: Schema.NullOr(HeadSchema),
  crossUnsafe: Schema.NullOr(HeadSchema),
  localSafe: Schema.NullOr(HeadSchema),
  crossSafe: Schema.NullOr(HeadSchema),
  localFinalized: Schema.NullOr(HeadSchema),
  crossFinalized: Schema.NullOr(HeadSchema),
  blocked: Schema.NullOr(BlockedSchema),
});
/** A head is null until its chain has a first block. */
export type Heads = typeof HeadsSchema.Type;

export const ChainInfoSchema = Schema.Struct({
  name: Schema.String,
  kind: Schema.Literal('sequenced', 'followed'),
  origin: Schema.NullOr(Schema.String),
  verifierKey: Schema.NullOr(Schema.String),
  size: CountSchema,
  chainHash: Schema.NullOr(HashSchema),
  /** The first index that is not archived. */
  archivedTo: CountSchema,
  paused: Schema.Boolean,
  /** The largest body that the chain takes. A followed chain, or a node of an earlier release, leaves it out. */
  maxTxBytes: Schema.optional(CountSchema),
  /** Only there on a node that copies the chain from another. */
  mirrored: Schema.optional(Schema.Literal(true)),
});
/** A followed chain has no transactions here, so its origin, key and chain hash are null. */
export type ChainInfo = typeof ChainInfoSchema.Type;

export const ActorStatusSchema = Schema.Struct({
  /** Null for an actor that serves all chains. */
  chain: Schema.NullOr(Schema.String),
  actor: Schema.String,
  state: Schema.String,
  health: Schema.Literal('running', 'restarting', 'failed', 'stopped'),
  mailbox: Schema.Struct({ messages: CountSchema, bytes: CountSchema }),
  lag: CountSchema,
  restarts: CountSchema,
  /** What is wrong now. */
  error: Schema.NullOr(Schema.String),
  /** Why it last crashed, even if it has recovered since. */
  lastCrash: Schema.optional(Schema.NullOr(Schema.String)),
});
export type ActorStatus = typeof ActorStatusSchema.Type;

const ClusterMemberSchema = Schema.Struct({
  /** Its `advertise`, which a read-only node need not have. */
  url: Schema.NullOr(Schema.String),
  readOnly: Schema.Boolean,
  /** The last offset that it has reported durable. */
  offset: CountSchema,
});

const ClusterStatusSchema = Schema.Struct({
  name: Schema.String,
  /** A standby may come to lead. A replica is `readOnly`, and never does. */
  role: Schema.Literal('leader', 'standby', 'replica'),
  /** The leader's `advertise`. Null while none is known. */
  leader: Schema.NullOr(Schema.String),
  /** Events that the cluster is known to have committed, and that this node lacks. */
  lag: CountSchema,
  /** How much of the journal etcd holds. */
  tailBytes: CountSchema,
  members: Schema.Array(ClusterMemberSchema),
  /** What the node is waiting out, such as an etcd that does not answer. */
  trouble: Schema.NullOr(Schema.String),
});
export type ClusterStatus = typeof ClusterStatusSchema.Type;

/** Of a chain's transaction log and of its block log. Each is null until there is such a checkpoint. */
const LOG_SIZES = { txs: Schema.NullOr(CountSchema), blocks: Schema.NullOr(CountSchema) };

const WitnessStandingSchema = Schema.Struct({
  /** Its name in the policy. */
  name: Schema.String,
  ...LOG_SIZES,
  trouble: Schema.NullOr(Schema.String),
});
/** One of a chain's witnesses, with the sizes that it has cosigned since the node started. */
export type WitnessStanding = typeof WitnessStandingSchema.Type;

const QuorumStatusSchema = Schema.Struct({
  ...LOG_SIZES,
  /** Empty on a node that does not ask them, such as a standby. */
  witnesses: Schema.Array(WitnessStandingSchema),
});
/** The sizes that have a quorum of cosignatures. */
export type QuorumStatus = typeof QuorumStatusSchema.Type;
const MirrorStatusSchema = Schema.Struct({
  /** False without an app. Such a mirror checks signatures and hashes, and no results. */
  executes: Schema.Boolean,
  /** `blocks` is how many the source has shown. */
  sources: Schema.Array(
    Schema.Struct({ url: Schema.String, blocks: CountSchema, trouble: Schema.NullOr(Schema.String) }),
  ),
  /** Why copying does not go on for now, such as an app's version that the mirror lacks. */
  waiting: Schema.NullOr(Schema.String),
  /** What the operator was caught at, and the file that holds the evidence. */
  halted: Schema.NullOr(Schema.Struct({ finding: Schema.String, evidence: Schema.NullOr(Schema.String) })),
  /** The reverts since the node's start that stand although the app did not give them here. */
  excused: Schema.Struct({ timeouts: CountSchema, outOfMemory: CountSchema, accepted: CountSchema }),
});
export type MirrorStatus = typeof MirrorStatusSchema.Type;

const ChainStatusSchema = Schema.Struct({
  ...ChainInfoSchema.fields,
  heads: HeadsSchema,
  /** The app of the chain's latest block, if it has one. */
  app: Schema.optional(Schema.Struct({ name: Schema.String, version: Schema.String })),
  /** Only there while the chain's time stands still, because it has signed a time that is still to come. */
  aheadOfClockMs: Schema.optional(CountSchema),
  /** Only there if the chain has witnesses. */
  witnessed: Schema.optional(QuorumStatusSchema),
  mirror: Schema.optional(MirrorStatusSchema),
});

const WitnessStatusSchema = Schema.Struct({
  name: Schema.String,
  /** Null on a node that does not cosign now, such as a standby. */
  verifierKey: Schema.NullOr(Schema.String),
  /** The newest head that it has cosigned of each log. */
  logs: Schema.Array(Schema.Struct({ origin: Schema.String, size: CountSchema, root: HashSchema })),
});
export type WitnessStatus = typeof WitnessStatusSchema.Type;

const ObjectStoreStatusSchema = Schema.Struct({
  url: Schema.String,
  /** The size of the archive files on this node's disk. */
  localBytes: CountSchema,
  /** For each chain, how many of those files have yet to be uploaded. */
  pending: Schema.Array(Schema.Struct({ chain: Schema.String, files: CountSchema })),
  /** Null unless the store is down, refuses uploads, or has lost or changed an object. */
  trouble: Schema.NullOr(Schema.String),
});
export type ObjectStoreStatus = typeof ObjectStoreStatusSchema.Type;

export const NodeStatusSchema = Schema.Struct({
  version: Schema.String,
  readOnly: Schema.Boolean,
  /** The last journal offset handed out, and the last one durable. */
  watermarks: Schema.Struct({ high: CountSchema, low: CountSchema }),
  chains: Schema.Array(ChainStatusSchema),
  actors: Schema.Array(ActorStatusSchema),
  /** Null on a single node. */
  cluster: Schema.NullOr(ClusterStatusSchema),
  /** Only there if the node is a witness. */
  witness: Schema.optional(WitnessStatusSchema),
  /** Only there if the config has one. */
  objectStore: Schema.optional(ObjectStoreStatusSchema),
});
export type NodeStatus = typeof NodeStatusSchema.Type;

export const ReloadedSchema = Schema.Struct({
  /** The config file that was read. Null if the node was started without one. */
  file: Schema.NullOr(Schema.String),
  /** What has changed, for people to read, such as `chains.main.app`. */
  changed: Schema.Array(Schema.String),
});
export type Reloaded = typeof ReloadedSchema.Type;

export const ProblemSchema = Schema.Struct({
  type: Schema.optional(Schema.String),
  title: Schema.String,
  status: CountSchema,
  code: ErrorCodeSchema,
  detail: Schema.String,
});
/** An RFC 9457 problem. */
export type Problem = typeof ProblemSchema.Type;
