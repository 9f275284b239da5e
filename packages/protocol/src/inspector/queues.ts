import type { Json } from '../json';

/** It has no body, since nobody may see a transaction before its place in the order is fixed. */
export interface HeldTx {
  readonly id: string;
  readonly bytes: number;
  readonly sender: string;
  readonly nonce: number;
  /** The lowest nonce of its sender that has not come. */
  readonly awaitedNonce: number;
  readonly priority: number;
  readonly dropsInMs: number;
}

export interface PoolReport {
  readonly windowMs: number;
  readonly holdMs: number;
  readonly maxHeld: number;
  /** How many transactions wait for their window to close, and how many for a lower nonce. */
  readonly inWindows: number;
  readonly heldCount: number;
  /** The next to be dropped is first. */
  readonly held: readonly HeldTx[];
}

export interface TimerRow {
  readonly key: string;
  readonly at: number;
  /** The index of the transaction that set it, or at which the block of `genesis` or `migrate` starts. */
  readonly setting: number;
  /** The key of the state that holds it. */
  readonly record: string;
  /** Left out if it is large. */
  readonly data?: Json;
}

export interface TimerPage {
  /** By the node's clock. */
  readonly now: number;
  /** The soonest is first. */
  readonly timers: readonly TimerRow[];
  /** The `from` of the next page. Null on the last. */
  readonly next: string | null;
  /** Why the first timer does not fire, if something other than its time holds it. */
  readonly obstacle: string | null;
}

export interface InboxFilter {
  readonly address: string | null;
  readonly topic: string | null;
  readonly fromBlock: number;
  /** Null until the chain has subscribed. */
  readonly next: { readonly block: number; readonly logIndex: number } | null;
  /** False once it has left the config. */
  readonly active: boolean;
}

export interface WaitingLog {
  readonly block: number;
  readonly logIndex: number;
  readonly topic: string | null;
  /** Whether its block can no longer be undone, so that it can be delivered. */
  readonly isFinal: boolean;
}

export interface InboxSource {
  readonly chain: string;
  /** The key of the state that holds the cursors. Each delivery writes it. */
  readonly record: string;
  readonly filters: readonly InboxFilter[];
  /** The source's last block whose logs can be delivered, or -1. */
  readonly lastFinal: number;
  /** The first of the logs that match, and have not been delivered. */
  readonly waiting: readonly WaitingLog[];
  /** The search for those ended early. */
  readonly mayHaveMore: boolean;
}

export interface InboxReport {
  readonly sources: readonly InboxSource[];
  /** Why no log is delivered now. */
  readonly obstacle: string | null;
}
