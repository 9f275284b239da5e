// The port under the shared log: a linearizable key-value store with leases. etcd is one adapter, the simulator another.

/** Keys from `start` up to, and without, `end`. */
export interface KeyRange {
  readonly start: Buffer;
  readonly end: Buffer;
}

export interface Entry {
  readonly key: Buffer;
  readonly value: Buffer;
  readonly lease: string;
}

/** That a key is absent, holds this value, or belongs to this lease. */
export type Condition = { readonly key: Buffer } & (
  { readonly absent: true } | { readonly value: Buffer } | { readonly lease: string }
);

export type Operation =
  | { readonly get: KeyRange; readonly limit?: number }
  /** With a lease, the key goes when that ends. If it has ended, the whole transaction is an error. */
  | { readonly put: Buffer; readonly value: Buffer; readonly lease?: string }
  | { readonly delete: KeyRange }
  | Transaction;

/** Atomically runs `success` if every condition holds, and otherwise `failure`. */
export interface Transaction {
  readonly compare?: readonly Condition[];
  readonly success: readonly Operation[];
  readonly failure?: readonly Operation[];
}

export interface Outcome {
  readonly succeeded: boolean;
  /** For each operation that ran, the entries that it read. */
  readonly found: readonly (readonly Entry[])[];
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Multiplies the time allowed. */
  readonly patience?: number;
}

/** The patience at which a call may take as long as a lease lasts. */
export const WHOLE_LEASE = 3;

/** Each call is made once, and rejects with a `StoreError` if its outcome is not known in time. */
export interface SharedStore {
  txn(transaction: Transaction, options?: CallOptions): Promise<Outcome>;
  grant(seconds: number, options?: CallOptions): Promise<string>;
  /** False if the lease has ended. */
  renew(lease: string, options?: CallOptions): Promise<boolean>;
  revoke(lease: string, options?: CallOptions): Promise<void>;
  /** Frees the room of what was deleted. */
  compact(options?: CallOptions): Promise<void>;
  /** Replaces any earlier watch. It only says when to look, so a change that it misses costs time and nothing else. */
  watch(range: KeyRange, onChange: () => void): void;
  unwatch(): void;
  /** A hint that this node does the writing, so its calls should take the shortest way. It never rejects. */
  turnToLeader?(signal: AbortSignal): Promise<void>;
  close(): void;
}
