import type { ErrorCode } from '../errors';

export interface Head {
  readonly number: number;
  readonly hash: string;
}

/** The message that holds a cross head behind its local head. */
export interface Blocked {
  /** The weakest level at which the head is held. */
  readonly level: 'unsafe' | 'safe' | 'finalized';
  /** The block of this chain that holds the message. */
  readonly block: number;
  /** The log that the message points to, or null if it is malformed. */
  readonly source: { readonly chain: string; readonly block: number; readonly logIndex: number } | null;
  readonly reason: string;
}

/** A head is null until its chain has a first block. */
export interface Heads {
  readonly localUnsafe: Head | null;
  readonly crossUnsafe: Head | null;
  readonly localSafe: Head | null;
  readonly crossSafe: Head | null;
  readonly localFinalized: Head | null;
  readonly crossFinalized: Head | null;
  readonly blocked: Blocked | null;
}

/** A followed chain has no transactions here, so its origin, key and chain hash are null. */
export interface ChainInfo {
  readonly name: string;
  readonly kind: 'sequenced' | 'followed';
  readonly origin: string | null;
  readonly verifierKey: string | null;
  readonly size: number;
  readonly chainHash: string | null;
  /** The first index that is not archived. */
  readonly archivedTo: number;
  readonly paused: boolean;
}

export interface ActorStatus {
  /** Null for an actor that serves all chains. */
  readonly chain: string | null;
  readonly actor: string;
  readonly state: string;
  readonly health: 'running' | 'restarting' | 'failed' | 'stopped';
  readonly mailbox: { readonly messages: number; readonly bytes: number };
  readonly lag: number;
  readonly restarts: number;
  readonly error: string | null;
}

export interface ClusterMember {
  /** Its `advertise`, which a read-only node need not have. */
  readonly url: string | null;
  readonly readOnly: boolean;
  /** The last offset that it has reported durable. */
  readonly offset: number;
}

export interface ClusterStatus {
  readonly name: string;
  /** A standby may come to lead. A replica is `readOnly`, and never does. */
  readonly role: 'leader' | 'standby' | 'replica';
  /** The leader's `advertise`. Null while none is known. */
  readonly leader: string | null;
  /** Events that the cluster is known to have committed, and that this node lacks. */
  readonly lag: number;
  /** How much of the journal etcd holds. */
  readonly tailBytes: number;
  readonly members: readonly ClusterMember[];
  /** What the node is waiting out, such as an etcd that does not answer. */
  readonly trouble: string | null;
}

export interface NodeStatus {
  readonly version: string;
  readonly readOnly: boolean;
  /** The last journal offset handed out, and the last one durable. */
  readonly watermarks: { readonly high: number; readonly low: number };
  readonly chains: readonly (ChainInfo & { readonly heads: Heads })[];
  readonly actors: readonly ActorStatus[];
  /** Null on a single node. */
  readonly cluster: ClusterStatus | null;
}

/** An RFC 9457 problem. */
export interface Problem {
  readonly type?: string;
  readonly title: string;
  readonly status: number;
  readonly code: ErrorCode;
  readonly detail: string;
}
