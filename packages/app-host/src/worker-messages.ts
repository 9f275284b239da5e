import type { AppIdentity, AppRun, BlockContext, LogRef, RunStop, Setup, StateRange } from '@pawl/actors';
import type { ChainContext } from './call';

/** What stack traces call the bundled app. */
export const BUNDLE_NAME = 'pawl-app.js';

export interface WorkerData {
  readonly code: string;
  readonly chain: ChainContext;
  readonly memory: SharedArrayBuffer;
}

export type Job =
  | { readonly kind: 'load' }
  | { readonly kind: 'setUp'; readonly setup: Setup; readonly block: BlockContext }
  | { readonly kind: 'warm'; readonly start: number }
  | { readonly kind: 'execute'; readonly run: AppRun }
  | { readonly kind: 'check'; readonly frames: Uint8Array };

export interface JobAnswers {
  readonly load: { readonly identity: AppIdentity; readonly hasCheck: boolean };
  readonly setUp: string;
  readonly warm: null;
  /** The results are on the scoreboard. */
  readonly execute: RunStop;
  /** On the scoreboard, a line of JSON for each body: null, or why it is refused. */
  readonly check: null;
}

export type Read =
  | { readonly method: 'get'; readonly key: string }
  | { readonly method: 'list'; readonly range: StateRange }
  | { readonly method: 'readLog'; readonly ref: LogRef };

export type ToWorker =
  | Job
  | { readonly kind: 'read'; readonly id: number; readonly value: unknown }
  | { readonly kind: 'readFailed'; readonly id: number; readonly detail: string };

export interface JobFailure {
  readonly reason: string;
  readonly stack: string;
}

export type FromWorker =
  | { readonly kind: 'read'; readonly id: number; readonly read: Read }
  | { readonly kind: 'answered'; readonly answer: JobAnswers[Job['kind']] }
  | ({ readonly kind: 'failed' } & JobFailure);
