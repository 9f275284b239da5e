import type { Turn } from './order';

/** Beyond this, the senders that have been quiet for longest are forgotten. */
const MAX_SENDERS = 100_000;

export interface CheckedTurn {
  readonly turn: Turn | null;
  /** The state that `check` read held at least the transactions below this index. */
  readonly checkedAt: number;
}

/** Each sender's last sequenced nonce, which the state that `check` read may not show yet. */
export class SequencedNonces {
  /** The quietest sender is first. */
  private readonly last = new Map<string, { readonly nonce: number; readonly index: number }>();

  note({ sender, nonce }: Turn, index: number): void {
    this.last.delete(sender);
    this.last.set(sender, { nonce, index });
    if (this.last.size <= MAX_SENDERS) return;
    // Many at once, since finding the first walks over all that has left the map.
    for (const quietest of this.last.keys()) {
      if (this.last.size <= 0.9 * MAX_SENDERS) break;
      this.last.delete(quietest);
    }
  }

  /** Once a transaction has executed, only the state counts. So a revert that spends no nonce strands nothing. */
  expected(sender: string, checks: readonly CheckedTurn[]): number {
    let [checkedAt, nextNonce] = [-1, 0];
    for (const each of checks) {
      if (each.checkedAt > checkedAt) [checkedAt, nextNonce] = [each.checkedAt, 0];
      if (each.checkedAt === checkedAt) nextNonce = Math.max(nextNonce, each.turn?.nextNonce ?? 0);
    }
    const last = this.last.get(sender);
    return last && last.index >= checkedAt ? Math.max(nextNonce, last.nonce + 1) : nextNonce;
  }
}
