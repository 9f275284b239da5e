export interface Entry {
  readonly key: Buffer;
  readonly value: Buffer;
}

/** Keys from `start` up to, and without, `end`. */
export interface KeyRange {
  readonly start: Uint8Array;
  readonly end: Uint8Array;
}

export interface ScanOptions {
  readonly reverse?: boolean;
  readonly limit?: number;
  /** How many entries to fetch at a time. Keep it small where values are large. */
  readonly readAhead?: number;
}

export type Write =
  | { readonly kind: 'put'; readonly key: Uint8Array; readonly value: Uint8Array }
  | { readonly kind: 'delete'; readonly key: Uint8Array }
  | ({ readonly kind: 'deleteRange' } & KeyRange);

export interface Reader {
  getMany(keys: readonly Uint8Array[]): Promise<(Buffer | null)[]>;
  scan(range: KeyRange, options?: ScanOptions): AsyncIterable<Entry>;
}

export interface StoreSnapshot extends Reader {
  release(): void;
}

export interface CommitOptions {
  /** Whether the caller has gone on to other work meanwhile. If not, the store may hold up the thread for a moment. */
  readonly isCallerBusy?: () => boolean;
}

/** An ordered key-value store: RocksDB in production. */
export interface Store {
  /**
   * Applies the writes atomically and resolves once they are on disk. One commit is in flight at a time,
   * and its buffers are left alone until it resolves. After a rejection the store must not be written again.
   */
  commit(writes: readonly Write[], options?: CommitOptions): Promise<void>;
  /** Freezes what is visible now, which during a commit may be more than is durable. */
  snapshot(): StoreSnapshot;
  /** Frees the room of what was deleted in the range. It changes no answer, and may overlap a commit. */
  compact(range: KeyRange): Promise<void>;
  close(): Promise<void>;
}
