import type { Receipt } from '@pawl/protocol';
import type { StateWrite, StoredResult } from '../block-producer/results';

/** What an operator says that one transaction did. */
export interface ClaimedResult {
  readonly receipt: Receipt;
  /** The receipt as `receiptsRoot` hashes it. */
  readonly receiptJson: string;
  /** A journal has these. The public API has only one diff for the whole block. */
  readonly writes?: readonly StateWrite[];
}

export function bearsOut(result: StoredResult, { receiptJson, writes }: ClaimedResult): boolean {
  return result.receiptJson === receiptJson && (!writes || writesText(writes) === writesText(result.writes));
}

/** The same whatever the order of the writes. */
export function writesText(writes: readonly StateWrite[]): string {
  return JSON.stringify([...new Map(writes)].sort(([a], [b]) => (a < b ? -1 : 1)));
}
