import type { PawlError, WaitLevel } from '@pawl/protocol';

export interface TrustOptions {
  /** Defaults to `main`. */
  readonly chain?: string;
  /** The key to verify against. Without it or a `log` line in the policy, a client trusts the key that the node first reports. */
  readonly verifierKey?: string;
  /** The text of a C2SP tlog-policy file. Only checkpoints that its quorum of witnesses has cosigned are accepted. */
  readonly policy?: string;
}

export interface ConnectOptions extends TrustOptions {
  /** A node, or the nodes of a cluster. */
  readonly url: string | readonly string[];
  /** The bearer token of a guarded chain. */
  readonly token?: string;
  /** The token for `admin`. Defaults to `token`. */
  readonly adminToken?: string;
  /** How long to go on retrying a request after its first failure. Defaults to 30 seconds. */
  readonly retryForMs?: number;
  /** How long a node may be silent before it counts as down. Defaults to 10 seconds. */
  readonly silenceMs?: number;
  /** Hears of each failure that will be retried. */
  readonly onRetry?: (error: PawlError, delayMs: number) => void;
}

export interface Abortable {
  readonly signal?: AbortSignal;
}

export interface WaitOptions extends Abortable {
  readonly wait?: WaitLevel;
  /** After this long, settle for the status so far. Without it, the call waits until the level is reached. */
  readonly timeoutMs?: number;
}

export interface ProveOptions extends Abortable {
  /** After this long, fail with `not_yet`. Without it, the call waits until there is a proof. */
  readonly timeoutMs?: number;
}

export interface ProveStateOptions extends ProveOptions {
  /** Wait for a state root of this block or a later one. Without it, the newest root may be from before your last write. */
  readonly minBlock?: number;
}

export interface FollowOptions extends Abortable {
  /** The first index or block number. Defaults to 0. */
  readonly from?: number;
  /** Stop before this one. Without it, follow for ever. */
  readonly to?: number;
}

export interface ReceiptOptions extends FollowOptions {
  /** Only receipts that have a log with this topic. */
  readonly topic?: string;
}

export interface PageOptions extends Abortable {
  readonly from?: number;
  readonly limit?: number;
}

export interface BlockOptions extends Abortable {
  readonly receipts?: boolean;
  readonly diff?: boolean;
}
