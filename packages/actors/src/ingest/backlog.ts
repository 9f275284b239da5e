import type { Refusal } from '@pawl/protocol';

export interface BacklogPorts {
  maxTxs(): number;
  size(): number;
  executedTo(): number;
}

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Counts the users' transactions that are sequenced, or about to be, and not yet executed. */
export class Backlog {
  private proposed = 0;
  /** System transactions have a bound of their own, and must not use up the users' room. */
  private ownRounds: Range[] = [];

  constructor(private readonly ports: BacklogPorts) {}

  get refusal(): Refusal {
    const detail = `execution is behind, and at most ${this.ports.maxTxs()} transactions may wait for it`;
    return { code: 'overloaded', detail };
  }

  /** A request is taken whole or not at all. One that is larger than the limit is taken when nothing waits. */
  hasRoomFor(count: number): boolean {
    const executed = this.ports.executedTo();
    const own = this.ownRounds.reduce(
      (sum, { start, end }) => sum + Math.max(0, end - Math.max(start, executed)),
      0,
    );
    const waiting = this.ports.size() - executed - own + this.proposed;
    return waiting <= 0 || waiting + count <= this.ports.maxTxs();
  }

  /** Counts transactions while they are on their way to the disk. Gives the function to call once they have arrived. */
  reserve(count: number): () => void {
    this.proposed += count;
    return () => void (this.proposed -= count);
  }

  noteOwn(round: Range): void {
    const executed = this.ports.executedTo();
    this.ownRounds = [...this.ownRounds, round].filter(({ end }) => end > executed);
  }
}
