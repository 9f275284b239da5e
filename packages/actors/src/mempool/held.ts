import type { Candidate } from './order';

const MAX_HELD_BYTES = 32 * 1024 * 1024;
/** What one sender may take of the pool, so that a flood leaves room for others. */
const SENDER = { share: 0.1, leastTxs: 16 };

export interface PooledTx extends Candidate {
  readonly body: Uint8Array;
  readonly checkedAt: number;
}

interface Entry {
  readonly tx: PooledTx;
  readonly sender: string;
  readonly dropAt: number;
  readonly waiters: Set<() => void>;
}

interface Share {
  readonly txs: Set<PooledTx>;
  bytes: number;
}

/** The transactions that wait for a lower nonce. */
export class HeldTxs {
  /** By id. The first to be dropped is first. */
  private readonly entries = new Map<string, Entry>();
  private readonly senders = new Map<string, Share>();
  private bytes = 0;

  constructor(private readonly limits: { readonly holdMs: number; readonly maxHeld: number }) {}

  get size(): number {
    return this.entries.size;
  }

  get nextDropAt(): number {
    return this.entries.values().next().value?.dropAt ?? Infinity;
  }

  has(id: string): boolean {
    return this.entries.has(id);
  }

  of(sender: string): Iterable<PooledTx> {
    return this.senders.get(sender)?.txs ?? [];
  }

  /** The first to be dropped is first. */
  all(): Iterable<Pick<Entry, 'tx' | 'sender' | 'dropAt'>> {
    return this.entries.values();
  }

  /** False if there is no room. A transaction that is held already keeps its deadline. */
  hold(given: PooledTx, now: number): boolean {
    if (this.has(given.id)) return true;
    const { holdMs, maxHeld } = this.limits;
    const [sender, { length }] = [given.turn?.sender ?? '', given.body];
    const share = this.senders.get(sender) ?? { txs: new Set(), bytes: 0 };
    if (this.size >= maxHeld || this.bytes + length > MAX_HELD_BYTES) return false;
    if (share.txs.size >= Math.max(SENDER.leastTxs, SENDER.share * maxHeld)) return false;
    if (share.bytes + length > SENDER.share * MAX_HELD_BYTES) return false;
    // A copy, since a view would keep its whole request in memory.
    const { id, priority, turn, window, arrival, checkedAt } = given;
    const tx = { id, priority, turn, window, arrival, checkedAt, body: new Uint8Array(given.body) };
    this.entries.set(id, { tx, sender, dropAt: now + holdMs, waiters: new Set() });
    this.senders.set(sender, share);
    share.txs.add(tx);
    share.bytes += length;
    this.bytes += length;
    return true;
  }

  remove(id: string): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    const share = this.senders.get(entry.sender) as Share;
    this.entries.delete(id);
    share.txs.delete(entry.tx);
    share.bytes -= entry.tx.body.length;
    this.bytes -= entry.tx.body.length;
    if (share.txs.size === 0) this.senders.delete(entry.sender);
    for (const wake of entry.waiters) wake();
  }

  dropDue(now: number): void {
    for (const [id, { dropAt }] of this.entries) {
      if (dropAt > now) return;
      this.remove(id);
    }
  }

  /** Resolves once this transaction is held no more, or the signal aborts. */
  whileHeld(id: string, signal?: AbortSignal): Promise<void> {
    const { waiters } = this.entries.get(id) ?? {};
    return new Promise((resolve) => {
      if (!waiters || signal?.aborted) return resolve();
      const wake = (): void => (waiters.delete(wake), signal?.removeEventListener('abort', wake), resolve());
      waiters.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }
}
