import type { ClusterStatus } from '@pawl/protocol';

/** What the rest of a node, and its server, ask of the cluster that it belongs to. */
export interface Membership {
  status(): ClusterStatus;
  /** Where commands go. Null while this node leads or stops, or nobody is known to lead. */
  readonly leaderElsewhere: string | null;
  /** Whether a write had better wait a moment, because some member is about to lead. */
  readonly awaitsLeader: boolean;
  /** Calls `listener` when either of those two changes, until the function that it returns is called. */
  onLeadChange(listener: () => void): () => void;
  /** Hands the lead to the member that advertises `to`, and resolves once that member takes writes. */
  transfer(to: string): Promise<void>;
  /** False while this node cannot tell whether the others have moved on, or cannot store what they commit. */
  readonly inTouch: boolean;
  /** Why this member would not store a submit now, or null if it would. It makes no call, so a probe may ask often. */
  readonly writeObstacle: string | null;
  /** Throws, with the cause, while a commit would not be stored: `overloaded` for a full tail, and else `unavailable`. */
  requireRoom(): void;
  /** Resolves once this node holds `offset`, or all that was committed before the call. Else `unavailable`. */
  reach(offset: number | 'latest'): Promise<void>;
  /** For a peer that is behind: the whole decisions that follow an offset, and a hash of the history up to there. */
  historyAfter(offset: number, withDigest: boolean): Promise<Uint8Array>;
  /** Whether a live member has announced this token. */
  isPeer(token: string): boolean;
}
