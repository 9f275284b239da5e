// The parts of two untyped native modules that the journal uses.

declare module 'rocksdb-native' {
  interface Options {
    readOnly?: boolean;
    createIfMissing?: boolean;
    walRecoveryMode?: number;
    writeBufferSize?: number;
    maxWriteBufferNumber?: number;
    maxBackgroundJobs?: number;
    tableCacheIndexAndFilterBlocks?: boolean;
    blockCache?: boolean;
    enableBlobFiles?: boolean;
    minBlobSize?: number;
    blobFileSize?: number;
    blobGarbageCollectionForceThreshold?: number;
  }

  interface IteratorOptions {
    gte: Uint8Array;
    lt: Uint8Array;
    reverse: boolean;
    limit: number;
    capacity: number;
  }

  interface ReadBatch {
    get(key: Uint8Array): Promise<Buffer | null>;
    tryFlush(): void;
  }

  interface WriteBatch {
    tryPut(key: Uint8Array, value: Uint8Array): void;
    tryDelete(key: Uint8Array): void;
    tryDeleteRange(start: Uint8Array, end: Uint8Array): void;
    flush(): Promise<void>;
  }

  export default class RocksDB {
    static readonly constants: {
      walRecoveryMode: {
        TOLERATE_CORRUPTED_TAIL_RECORDS: number;
        POINT_IN_TIME: number;
      };
    };
    constructor(path: string, options?: Options);
    ready(): Promise<void>;
    close(options?: { force: boolean }): Promise<void>;
    snapshot(): RocksDB;
    read(options: { capacity: number; autoDestroy: true }): ReadBatch;
    write(options: { capacity: number; autoDestroy: true }): WriteBatch;
    iterator(options: IteratorOptions): AsyncIterable<{ key: Buffer; value: Buffer }>;
    /** The public `compactRange` takes a buffer for its options, and so loses the end of the range. */
    _state: { compactRange(db: RocksDB, start: Uint8Array, end: Uint8Array, options: object): Promise<void> };
    currentWalFile(): Promise<{ number: number }>;
  }
}

declare module 'fs-native-extensions' {
  export function tryLock(fd: number, options: { shared: boolean }): boolean;
}
