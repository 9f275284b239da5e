// The world as a member meets it. `adapters/` has the real one, and the simulator has another.
import type { Host } from '@pawl/actors';
import type { BackupSummary } from '@pawl/journal';
import type { ClusterConfig, Node, Replication } from '@pawl/node';
import type { Signer } from '@pawl/protocol';
import type { Clock, Logger } from '@pawl/runtime';
import type { Commit } from '../log/commit';
import type { SharedLog } from '../log/shared-log';

/** Another node of the cluster, as a source of history. It fails with a `TransientError`. */
export interface Peer {
  readonly url: string;
  /** A digest costs the peer a replay from its nearest snapshot. */
  commitAfter(offset: number, withDigest: boolean): Promise<Commit>;
  backup(): AsyncIterable<Uint8Array>;
}

/** A member's data directory. */
export interface Directory {
  /** Opens a node with nothing in memory but what is on disk, and no actors. A committed backup takes effect first. */
  open(replication: Replication): Promise<Node>;
  /** Is asked once, after the first `open`. */
  credentials(node: Node): Promise<Credentials>;
  /** Records that the directory is a member's, and may sign whatever its past. */
  enrol(file: MemberFile): Promise<void>;
  startActors(node: Node, powers: Pick<Host, 'signer' | 'settlementGuard' | 'formatGuard'>): Promise<void>;
  /** Before `--accept-fork` founds a cluster. It throws if a witness or a contract has seen more than the node holds. */
  checkFork?(node: Node, signer: Signer): Promise<void>;
  /** Restores a peer's backup beside the journal in use. */
  loadBackup(peer: Peer, ownOffset: number, signal: AbortSignal): Promise<BackupSummary>;
  commitBackup(ownOffset: number): Promise<void>;
}

/** What decides whether a node may found its cluster, or belong to it. */
export interface Credentials {
  /** Names the directory in errors. */
  readonly path: string;
  /** Null for a read-only node. */
  readonly signer: Signer | null;
  readonly file: MemberFile | null;
  /** Why the directory may be behind what was signed, besides having been a member. */
  readonly doubt: string | null;
  readonly acceptFork: boolean;
}

/** Says that a directory holds a copy of a cluster's journal. The cluster may have signed more than it has. */
export interface MemberFile {
  readonly cluster: string;
  /** Tells this directory from the other members'. */
  readonly node: string;
}

export interface MemberParts {
  readonly config: ClusterConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly shared: SharedLog;
  readonly directory: Directory;
  /** The token shows the peer that this node is a member. */
  peerAt(url: string, token: string, signal: AbortSignal): Peer;
}
