import type { ErrorCode } from '../errors';
import type { Receipt } from './blocks';

export interface Tx {
  readonly index: number;
  /** SHA-256 of the body. */
  readonly id: string;
  /** Commits to this transaction and all before it. */
  readonly chainHash: string;
  /** Base64. */
  readonly body: string;
}

export interface TxPage {
  readonly txs: readonly Tx[];
  /** Where the next page starts. */
  readonly next: number;
}

/** A signed statement of the order of the transactions from `start` up to, and without, `end`. */
export interface Batch {
  readonly number: number;
  readonly start: number;
  readonly end: number;
  readonly timestamp: number;
  readonly parent: string;
  /** Covers all transactions below `end`, as `root` does. */
  readonly chainHash: string;
  readonly root: string;
  readonly hash: string;
  readonly signature: string;
  /** `end` and `root` as a C2SP signed checkpoint. */
  readonly checkpoint: string;
}

export interface BatchPage {
  readonly batches: readonly Batch[];
  readonly next: number;
}

export interface SubmitResult {
  readonly index: number;
  readonly id: string;
  /** The same bytes were sequenced before, and `index` is where. */
  readonly duplicate: boolean;
}

/** Why one transaction of a request was not sequenced. */
export interface Refusal {
  readonly code: ErrorCode;
  readonly detail: string;
}

export interface ItemError {
  readonly error: Refusal;
}

/** In the order in which a transaction passes through them. */
export const TX_STATUSES = ['sequenced', 'executed', 'sealed', 'safe', 'finalized'] as const;
export type TxStatus = (typeof TX_STATUSES)[number];

export const WAIT_LEVELS = ['sequenced', 'batched', 'executed', 'sealed', 'safe', 'finalized'] as const;
export type WaitLevel = (typeof WAIT_LEVELS)[number];

/** How far a transaction has come. The last three fields are null until known. */
export interface TxState {
  readonly index: number;
  readonly id: string;
  readonly status: TxStatus;
  /** The number of its batch. */
  readonly batch: number | null;
  /** The number of its block. */
  readonly block: number | null;
  readonly receipt: Receipt | null;
}

export function hasReached(tx: Pick<TxState, 'status' | 'batch'>, level: WaitLevel): boolean {
  if (level === 'batched') return tx.batch !== null;
  return TX_STATUSES.indexOf(tx.status) >= TX_STATUSES.indexOf(level);
}
