import type { Json } from '@pawl/protocol';
import type { Cursor } from '../inbox/cursors';
import type { Ticket } from '../mempool/order';
import type { SpanScan, StoredPage } from './app-state';
import type { AppIdentity } from './events';
import type { StateWrite } from './results';

/** What prepares the state for an app: `genesis` on a chain that never had one, `migrate` after another. */
export type Setup = ({ readonly hook: 'genesis' } | { readonly hook: 'migrate'; readonly from: string }) & {
  /** The index at which its block starts. */
  readonly start: number;
};

export interface BlockContext {
  readonly number: number;
  readonly timestamp: number;
}

/** Consecutive transactions, packed. */
export interface PackedRun {
  readonly frames: Uint8Array;
  readonly ids: Uint8Array;
}

/** Consecutive transactions to execute in one block. */
export interface AppRun extends PackedRun {
  readonly block: BlockContext;
  /** The index of the first transaction. */
  readonly start: number;
  /** The transactions that follow these, as far as they are in memory, so that work on them can begin early. */
  readonly upcoming?: readonly PackedRun[];
  readonly firstLogIndex: number;
  readonly gasLeft: number;
  readonly maxGas: number;
  /** The run ends with the transaction that takes its results to this size. */
  readonly maxResultBytes: number;
  /** Writes of a setup hook, which will be journaled together with this run's results. */
  readonly setupWrites: Uint8Array | null;
}

/** Why the transaction after the last result has none. */
export type RunStop =
  | { readonly kind: 'done' }
  | { readonly kind: 'block_full' }
  | { readonly kind: 'stalled'; readonly detail: string };

export interface RunOutcome {
  /** For a prefix of the run, in the format of `results.ts`. */
  readonly results: Uint8Array;
  readonly stop: RunStop;
}

/** What a savepoint adds to the one before, and all the gas used so far. */
export interface Savepoint {
  readonly writes: Iterable<StateWrite>;
  readonly logsJson: readonly string[];
  readonly consumedJson: readonly string[];
  readonly gasUsed: number;
  /** It spends a timer or moves the inbox on, and so survives even a timeout. */
  readonly isSpending: boolean;
}

/** The limits of one call into the app, as multiples of the usual ones. */
export interface LimitShares {
  readonly time: number;
  readonly memory: number;
}

export interface Trial extends RunOutcome {
  /** Why the process ended before the transaction had a result. */
  readonly death: { readonly code: 'timeout' | 'limit' | 'app'; readonly reason: string } | null;
}

/** Why the app refuses a body. Or else, on a chain with a mempool, what `check` said of its place. */
export type CheckVerdict = string | Ticket | null;

export type OptionalHook = 'prepare' | 'check' | 'genesis' | 'migrate' | 'onTimer' | 'onLog';

/** An app with one of these hooks activates system transactions. */
export const needsSystemTxs = (hooks: readonly OptionalHook[]): boolean =>
  hooks.includes('onTimer') || hooks.includes('onLog');

/**
 * All that actors know of an app. The block-producer makes one call at a time, and journals a run's results
 * before it makes the next. A run that does not start where the last one ended disowns that one.
 */
export interface AppPort {
  readonly identity: AppIdentity;
  readonly hooks: readonly OptionalHook[];
  /** Resolves with the hook's writes, which take effect only once they are journaled. Rejects if it fails. */
  setUp(setup: Setup, block: BlockContext): Promise<Uint8Array>;
  execute(run: AppRun): Promise<RunOutcome>;
  /**
   * For checking another node's result: prepares and executes a run's only transaction in a process of its own. The app
   * remembers nothing of that, and the result lacks the writes to the timers' queue.
   */
  trial(run: AppRun, shares: LimitShares, onSavepoint?: (savepoint: Savepoint) => void): Promise<Trial>;
  /** Absent if the app has neither `prepare` nor `check`. Many calls may be in progress at once. */
  readonly check: ((bodies: readonly Uint8Array[]) => Promise<CheckVerdict[]>) | undefined;
  /** A hint, once block 0 is sealed: the first run will begin at `start`, so the cache can fill meanwhile. */
  warm?(start: number): void;
}

/** The largest `maxResultBytes`. */
export const MAX_RUN_RESULT_BYTES = 4 * 1024 * 1024;

export interface LogRef {
  readonly chain: string;
  readonly block: number;
  readonly logIndex: number;
}

/** A log of a sequenced chain, or of a followed EVM chain in lowercase `0x` hex. */
export type ConsumedLog =
  | { readonly topic: string; readonly data: Json }
  | { readonly origin: string; readonly topics: readonly string[]; readonly data: string };

export type LogLookup = ConsumedLog | 'not_yet' | 'no_such_log';

/** Asks for the first log of a chain that an inbox with these cursors has yet to deliver, up to and with one log. */
export interface DueLogSearch {
  readonly upTo: LogRef;
  readonly cursors: readonly Cursor[];
}

/** It is that very log, an earlier one, or there is none. Or else that log's block cannot be consumed yet. */
export type DueLogVerdict = 'this' | 'earlier' | 'none' | 'not_yet';

export interface StateStorage {
  /** Each value's JSON, which is `null` for an absent key. */
  getMany(keys: readonly string[]): Promise<readonly string[]>;
  scan(scan: SpanScan): Promise<StoredPage>;
}

/** What an app reads. It shows every run before the current one. A rejection stalls and never reverts. */
export interface AppStorage extends StateStorage {
  /** `index` is that of the transaction that asks. */
  readLog(ref: LogRef, index?: number): Promise<LogLookup>;
  searchDueLog(search: DueLogSearch): Promise<DueLogVerdict>;
}

/** The durable state, which may lack the newest runs, and never waits for them. */
export interface RecentState extends StateStorage {
  /** A read that begins now shows all runs below this index. */
  executedTo(): number;
  /** The hook that must still run before the state is this app's, and the block that would open now. */
  dueSetup(app: AppIdentity): { readonly setup: Setup; readonly block: BlockContext } | null;
}
