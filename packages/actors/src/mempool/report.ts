// What waits in a mempool, as the inspector shows it.
import { PAGE_SIZES, toHex, type HeldTx, type PoolReport } from '@pawl/protocol';
import type { Pool, PoolSettings } from './pool';

export interface HeldQuery {
  /** Only the transaction with this id, in hex. */
  readonly id?: string;
  /** How many of the held transactions to leave out. */
  readonly from?: number;
}

export function reportOn(
  { windows, held, nonces }: Pool,
  now: number,
  { id, from = 0 }: HeldQuery,
): Omit<PoolReport, keyof PoolSettings> {
  const wanted = id === undefined ? undefined : Buffer.from(id, 'hex').toString('latin1');
  const page = [...held.all()]
    .filter(({ tx }) => wanted === undefined || tx.id === wanted)
    .slice(from, from + PAGE_SIZES.held)
    .map(({ tx, sender, dropAt }): HeldTx => ({
      id: toHex(Buffer.from(tx.id, 'latin1')),
      bytes: tx.body.length,
      sender,
      nonce: tx.turn?.nonce ?? 0,
      awaitedNonce: nonces.expected(sender, [...held.of(sender)]),
      priority: tx.priority,
      dropsInMs: Math.max(0, Math.round(dropAt - now)),
    }));
  return { inWindows: windows.txs, heldCount: held.size, held: page };
}
