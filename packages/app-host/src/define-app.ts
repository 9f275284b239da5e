import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { Json } from '@pawl/protocol';

type DefaultParams = Readonly<Record<string, Json>>;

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

/** What `check` and `execute` find on a transaction: a copy of what `prepare` returned. */
export type WithPrepared<Prepared> = unknown extends Prepared
  ? { readonly prepared?: Prepared }
  : { readonly prepared: Prepared };

export interface ListOptions {
  /** Continue past this key, in the direction of the listing. */
  readonly after?: string;
  /** 100 unless given. */
  readonly limit?: number;
  readonly reverse?: boolean;
}

/** What `prepare` is given. */
export interface ChainContext<Params = DefaultParams> {
  readonly chain: string;
  readonly origin: string;
  readonly params: Params;
}

/** What `check` and queries are given. Their reads may lack the newest transactions. */
export interface CheckContext<Params = DefaultParams> extends ChainContext<Params> {
  /** A copy of the value, or null if there is none. */
  get<T = Json>(key: string): Promise<T | null>;
  /** Entries in the order of their keys' UTF-8 bytes. */
  list<T = Json>(prefix: string, options?: ListOptions): Promise<{ key: string; value: T }[]>;
}

/** What `execute`, `onTimer`, `onLog`, `genesis` and `migrate` are given. Their reads see all earlier writes, their own included. */
export interface AppContext<Params = DefaultParams> extends CheckContext<Params> {
  readonly block: { readonly number: number; readonly timestamp: number };
  /** Stores a copy; null deletes. Throws on a value that JSON cannot hold. */
  set(key: string, value: unknown): void;
  delete(key: string): void;
  emit(topic: string, data?: unknown): void;
  /** The only thing that costs gas. */
  useGas(amount: number): void;
  /** What was written, emitted and consumed so far survives a later revert, except a timeout. */
  savepoint(): void;
  /** Returns another chain's log, and records that this block depends on it. */
  consume(ref: LogRef): Promise<ConsumedLog>;
  /** Sets or replaces a timer. `onTimer` runs once for it, in a block whose timestamp is `atMs` or later. */
  schedule(key: string, atMs: number, data?: unknown): void;
  unschedule(key: string): void;
}

export interface Timer<Data = unknown> {
  readonly key: string;
  /** The time that it was set for, in Unix milliseconds. */
  readonly at: number;
  /** A copy of what was given to `schedule`, or null. `Data` is not checked. */
  readonly data: Data;
}

/** A log that the inbox delivers: `{topic, data}` of a sequenced chain, or `{origin, topics, data}` of a followed one. */
export type InboxLog = LogRef & ConsumedLog;

/** What `check` may return on a chain with a mempool. `sender`, `nonce` and `nextNonce` go together. */
export interface Placing {
  /** The highest goes first. It is 0 unless given. */
  readonly priority?: number;
  readonly sender?: string;
  readonly nonce?: number;
  /** The nonce that the state expects of the sender next. */
  readonly nextNonce?: number;
}

/** It is written as a method, so that apps are as assignable to each other with queries as without. */
interface Query<Params> {
  run(args: never, ctx: CheckContext<Params>): unknown;
}

/** Give `args` a type to type the client's calls. Anyone may have sent it, and that type is not checked. */
export type AppQueries<Params = DefaultParams> = Readonly<Record<string, Query<Params>['run']>>;

export interface App<
  Params = DefaultParams,
  Prepared = unknown,
  Queries extends AppQueries<Params> = AppQueries<Params>,
> {
  readonly name: string;
  readonly version: string;
  /**
   * A pure function of the body, for parsing and signature checks. It runs ahead of execution, on all cores.
   * What it returns must survive a structured clone. A throw refuses the transaction before it is sequenced.
   */
  prepare?(tx: Omit<AppTx, 'index'>, ctx: ChainContext<Params>): Prepared | Promise<Prepared>;
  /**
   * A throw refuses the transaction before it is sequenced. `execute` still has the last word.
   * On a chain with a mempool, it may return a `Placing`.
   * Pawl always passes one `ctx`. It is typed as a rest so that a test may call a `check` that needs none without it.
   */
  check?(tx: Omit<AppTx, 'index'> & WithPrepared<Prepared>, ...ctx: CheckContext<Params>[]): unknown;
  /** Writes the state of block 0. */
  genesis?(ctx: AppContext<Params>): unknown;
  /** Runs as the first block under a new version opens; `from` is the version before. */
  migrate?(ctx: AppContext<Params>, from: string): unknown;
  /** What it returns is the receipt's output. A throw reverts the transaction. */
  execute(tx: AppTx & WithPrepared<Prepared>, ctx: AppContext<Params>): unknown;
  /** Runs once for each timer, as a transaction of its own. After a throw, the timer is spent all the same. */
  onTimer?(timer: Timer, ctx: AppContext<Params>): unknown;
  /** Runs once for each log that the chain's `inbox` matches, as a transaction of its own. */
  onLog?(log: InboxLog, ctx: AppContext<Params>): unknown;
  /** Functions that anyone who may read the chain can call. Each returns JSON. */
  readonly queries?: Queries;
}

/** Only adds types: a plain object is an app too. */
export function defineApp<
  Params = DefaultParams,
  Prepared = unknown,
  Queries extends AppQueries<Params> = AppQueries<Params>,
>(app: App<Params, Prepared, Queries>): App<Params, Prepared, Queries> {
  return app;
}
