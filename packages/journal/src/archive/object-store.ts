/** Bytes from `at`, at most `length` of them. */
export interface ByteRange {
  readonly at: number;
  readonly length: number;
}

export interface ObjectContent {
  readonly size: number;
  /** A write-once bucket takes no object without a checksum, and this is the one that every server knows. */
  readonly md5: Buffer;
  readonly body: AsyncIterable<Uint8Array>;
}

/**
 * A bucket, or a simulation of one. Nothing that it returns is trusted. Every call rejects once the store has been
 * silent for too long, and at once when its signal aborts.
 */
export interface ObjectStore {
  /** For messages. Names are relative to it. */
  readonly url: string;
  /** Replaces any object of that name. If the body throws, so does this. */
  put(name: string, content: ObjectContent, signal: AbortSignal): Promise<void>;
  /** The object, or a range of it. Null if there is no such object. */
  get(name: string, range: ByteRange | null, signal: AbortSignal): Promise<AsyncIterable<Uint8Array> | null>;
  /** Lets go of its connections. A later call opens new ones. */
  close(): void;
}
