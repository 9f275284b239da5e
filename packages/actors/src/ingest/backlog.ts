import type { Placement, Refusal } from '@pawl/protocol';

export interface BacklogPorts {
  readonly maxTxs: number;
  size(): number;
  executedTo(): number;
}

/** Counts the users' transactions that are sequenced, or about to be, and not yet executed. */
export class Backlog {
  readonly refusal: Refusal;
  private proposed = 0;
  /** System transactions have a bound of their own, and must not use up the users' room. */
  private ownRounds: { readonly end: number; readonly count: number }[] = [];

  constructor(private readonly ports: BacklogPorts) {
    const detail = `execution is behind, and at most ${ports.maxTxs} transactions may wait for it`;
    this.refusal = { code: 'overloaded', detail };
  }

  /** A request is taken whole or not at all. One that is larger than the limit is taken when nothing waits. */
  hasRoomFor(count: number): boolean {
    const executed = this.ports.executedTo();
    const own = this.ownRounds.reduce(
      (sum, round) => sum + Math.min(round.count, Math.max(0, round.end - executed)),
      0,
    );
    const waiting = this.ports.size() - executed - own + this.proposed;
    return waiting <= 0 || waiting + count <= this.ports.maxTxs;
  }

  /** Counts transactions while they are on their way to the disk, or with a negative count, no longer. */
  countProposed(count: number): void {
    this.proposed += count;
  }

  noteOwn({ indexes, duplicates, errors }: Placement): void {
    const placed = indexes.filter((_, at) => !errors.has(at) && duplicates[at] === 0);
    const executed = this.ports.executedTo();
    const round = { end: (placed.at(-1) ?? 0) + 1, count: placed.length };
    this.ownRounds = [...this.ownRounds, round].filter(({ end }) => end > executed);
  }
}
