// What a node and an app's process say to each other.
import type {
  AppIdentity,
  BlockContext,
  DueLogSearch,
  LimitShares,
  LogRef,
  OptionalHook,
  Savepoint,
  Setup,
  SpanScan,
} from '@pawl/actors';
import type { Admission } from './engine/admit';
import type { ChainRules, PreparedRun, RunReport } from './engine/engine';
import type { QueryCall, QueryOutcome } from './engine/query';

/** What stack traces call the bundled app. */
export const BUNDLE_NAME = 'pawl-app.js';

/** The descriptors of an app's process that carry messages. Each of its two threads writes to its own. */
export const FD = { toApp: 3, fromApp: 4, fromGuard: 5 } as const;

export interface AppSettings extends ChainRules {
  readonly txTimeoutMs: number;
  readonly cacheBytes: number;
}

export interface AppTraits {
  readonly identity: AppIdentity;
  readonly hooks: readonly OptionalHook[];
  readonly queries: readonly string[];
}

/**
 * In a `stepwise` job, calls are made one at a time, and the node hears of each as it begins and as it ends.
 * That is slower, but however the process dies, the node knows which call it died in.
 */
export type Job =
  | { readonly kind: 'load'; readonly code: string; readonly settings: AppSettings }
  | { readonly kind: 'setUp'; readonly setup: Setup; readonly block: BlockContext }
  | { readonly kind: 'warm'; readonly start: number }
  | {
      readonly kind: 'execute';
      readonly run: PreparedRun;
      readonly stepwise: boolean;
      /** The run is one suspect. Its savepoints are told, and no filling of the cache adds to its time or memory. */
      readonly isTrial: boolean;
    }
  /** As a suspect's `execute`, with its `prepare` first, and under limits of its own. */
  | { readonly kind: 'trial'; readonly run: PreparedRun; readonly shares: LimitShares }
  | {
      readonly kind: 'admit';
      readonly frames: Uint8Array;
      readonly check: boolean;
      readonly stepwise: boolean;
    }
  | { readonly kind: 'rehearse'; readonly run: PreparedRun }
  | ({ readonly kind: 'query' } & QueryCall);

export interface JobAnswers {
  readonly load: AppTraits;
  readonly setUp: string;
  readonly warm: null;
  /** The results have come as notes. */
  readonly execute: RunReport;
  readonly trial: RunReport;
  /** How many bodies were begun. Those that ended in time have come as notes. */
  readonly admit: number;
  readonly rehearse: null;
  readonly query: QueryOutcome;
}

/** What a job tells before it ends. */
export type Note =
  | { readonly kind: 'began' }
  | { readonly kind: 'results'; readonly bytes: Uint8Array }
  | { readonly kind: 'savepoint'; readonly savepoint: Savepoint }
  | { readonly kind: 'admitted'; readonly positions: number[]; readonly admissions: Admission[] }
  /** The rest of the job only waits, so the process can take another. */
  | { readonly kind: 'waiting' };

export type Read =
  | { readonly method: 'getMany'; readonly keys: readonly string[] }
  | { readonly method: 'scan'; readonly scan: SpanScan }
  | { readonly method: 'readLog'; readonly ref: LogRef; readonly index?: number }
  | { readonly method: 'searchDueLog'; readonly search: DueLogSearch };

export type ToApp =
  | { readonly kind: 'job'; readonly id: number; readonly job: Job }
  | { readonly kind: 'read'; readonly id: number; readonly value: unknown }
  | { readonly kind: 'readFailed'; readonly id: number; readonly detail: string };

export interface JobFailure {
  readonly kind: 'failed';
  readonly reason: string;
  readonly stack: string;
}

export type JobReply<Kind extends Job['kind'] = Job['kind']> =
  { readonly kind: 'answered'; readonly answer: JobAnswers[Kind] } | JobFailure;

/** Why a process ended, in the terms of a receipt. */
export interface Death {
  readonly kind: 'died';
  readonly code: 'timeout' | 'limit' | 'app';
  readonly reason: string;
}

export const OUT_OF_MEMORY: Death = { kind: 'died', code: 'limit', reason: 'The app ran out of memory' };

export const timedOut = (limitMs: number): Death => ({
  kind: 'died',
  code: 'timeout',
  reason: `The app did not finish within ${limitMs} ms`,
});

/** The finished results of a job that will never answer. */
export interface Salvage {
  readonly id: number;
  readonly bytes: Uint8Array;
}

export type FromApp =
  | { readonly kind: 'read'; readonly id: number; readonly read: Read }
  | { readonly kind: 'job'; readonly id: number; readonly notes: readonly Note[]; readonly reply?: JobReply }
  | { readonly kind: 'heartbeat' }
  /** The process is about to end. Without a `death`, its exit status says why. */
  | { readonly kind: 'lastWords'; readonly death: Death | null; readonly salvage: Salvage | null };
