import type { TxState } from './schemas/txs';

/** In the order in which a transaction passes through them. */
export const TX_STATUSES = ['sequenced', 'executed', 'sealed', 'safe', 'finalized'] as const;

export const WAIT_LEVELS = ['sequenced', 'batched', 'executed', 'sealed', 'safe', 'finalized'] as const;
export type WaitLevel = (typeof WAIT_LEVELS)[number];

export function hasReached(tx: Pick<TxState, 'status' | 'batch'>, level: WaitLevel): boolean {
  if (level === 'batched') return tx.batch !== null;
  return TX_STATUSES.indexOf(tx.status) >= TX_STATUSES.indexOf(level);
}
