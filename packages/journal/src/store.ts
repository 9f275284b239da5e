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
  | ({ readonly kind: 'deleteRange' } & KeyRange)
  /**
   * `count` puts, their keys of one width and their values of another, each packed end to end.
   * It is for a table whose keys are all written this way, once, and never deleted.
   */
  | {
      readonly kind: 'putMany';
      readonly count: number;
      readonly keys: Uint8Array;
      readonly values: Uint8Array;
    };

export interface Reader {
  getMany(keys: readonly Uint8Array[]): Promise<(Buffer | null)[]>;
  scan(range: KeyRange, options?: ScanOptions): AsyncIterable<Entry>;
}

export interface StoreSnapshot extends Reader {
  release(): void;
}

/** An ordered key-value store: RocksDB in production. */
export interface Store {
  /**
   * Applies the writes atomically and resolves once they are on disk. One commit is in flight at a time,
   * and its buffers are left alone until it resolves. After a rejection the store must not be written again.
   */
  commit(writes: readonly Write[]): Promise<void>;
  /** Freezes what is visible now, which during a commit may be more than is durable. */
  snapshot(): StoreSnapshot;
  /** Frees the room of what was deleted in the range. It changes no answer, and may overlap a commit. */
  compact(range: KeyRange): Promise<void>;
  close(): Promise<void>;
}

/** Calls back with each key and value of a `putMany`, as views of its buffers. */
export function forEachPut(
  { count, keys, values }: Extract<Write, { kind: 'putMany' }>,
  put: (key: Uint8Array, value: Uint8Array) => void,
): void {
  const [keyBytes, valueBytes] = [keys.length / count, values.length / count];
  const { buffer: keyBuffer, byteOffset: keysAt } = keys;
  const { buffer: valueBuffer, byteOffset: valuesAt } = values;
  for (let i = 0; i < count; i++) {
    put(
      new Uint8Array(keyBuffer, keysAt + i * keyBytes, keyBytes),
      new Uint8Array(valueBuffer, valuesAt + i * valueBytes, valueBytes),
    );
  }
}
