import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { Json } from '@pawl/protocol';

/** A transaction as an app sees it. */
export interface AppTx {
  readonly index: number;
  /** SHA-256 of the body, in hex. */
  readonly id: string;
  readonly body: Uint8Array;
  /** The body as UTF-8. */
  text(): string;
  /** The body parsed as JSON. Anyone may have sent it, and `T` is not checked. */
  json<T = unknown>(): T;
}

export interface ListOptions {
  /** Continue past this key, in the direction of the listing. */
  readonly after?: string;
  /** 100 unless given. */
  readonly limit?: number;
  readonly reverse?: boolean;
}

export interface AppContext<Params = Readonly<Record<string, Json>>> {
  readonly chain: string;
  readonly origin: string;
  readonly params: Params;
  readonly block: { readonly number: number; readonly timestamp: number };
  /** A copy of the value, or null if there is none. */
  get<T = Json>(key: string): Promise<T | null>;
  /** Stores a copy; null deletes. Throws on a value that JSON cannot hold. */
  set(key: string, value: unknown): void;
  delete(key: string): void;
  /** Entries in the order of their keys' UTF-8 bytes. Like `get`, it sees this transaction's writes. */
  list<T = Json>(prefix: string, options?: ListOptions): Promise<{ key: string; value: T }[]>;
  emit(topic: string, data?: unknown): void;
  /** The only thing that costs gas. */
  useGas(amount: number): void;
  /** What was written, emitted and consumed so far survives a later revert, except a timeout. */
  savepoint(): void;
  /** Returns another chain's log, and records that this block depends on it. */
  consume(ref: LogRef): Promise<ConsumedLog>;
}

export interface App<Params = Readonly<Record<string, Json>>> {
  readonly name: string;
  readonly version: string;
  /** Stateless. A throw refuses the transaction before it is sequenced. */
  check?(tx: Omit<AppTx, 'index'>): unknown;
  /** Writes the state of block 0. */
  genesis?(ctx: AppContext<Params>): unknown;
  /** Runs as the first block under a new version opens; `from` is the version before. */
  migrate?(ctx: AppContext<Params>, from: string): unknown;
  /** What it returns is the receipt's output. A throw reverts the transaction. */
  execute(tx: AppTx, ctx: AppContext<Params>): unknown;
}

/** Only adds types: a plain object is an app too. */
export function defineApp<Params = Readonly<Record<string, Json>>>(app: App<Params>): App<Params> {
  return app;
}
