import type { Receipt } from '@pawl/protocol';
import type { TxsExecuted } from '../block-producer/events';
import { parseResults, receiptOf, splitResults } from '../block-producer/results';
import { isVoided } from './claims';

/** Users wait while a round executes. So a burst starts with a small round, and rounds grow only while they are quick. */
const ROUND = { first: 2, growth: 4, most: 500, targetMs: 200 };

export interface RoundPorts {
  monotonic(): number;
  /** Hears of the hooks in one run that reverted. No caller waits for their receipts, so nobody else would notice. */
  onReverts(receipts: readonly Receipt[]): void;
}

/** Watches an actor's rounds of claims execute, and says how large the next may be. */
export class Rounds {
  limit = ROUND.first;
  private current: { readonly start: number; readonly end: number; tookMs: number; voided: number } | null =
    null;
  /** When execution last finished a run, or else got the round. */
  private lastStepAt = 0;

  constructor(private readonly ports: RoundPorts) {}

  sequenced(start: number, end: number): void {
    this.current = start < end ? { start, end, tookMs: 0, voided: 0 } : null;
    this.lastStepAt = this.ports.monotonic();
  }

  foundNothing(): void {
    this.limit = ROUND.first;
  }

  /** The time that the round waits behind other transactions does not count, or a backlog would starve it. */
  hear({ start, end, results }: TxsExecuted): void {
    const round = this.current;
    if (!round) return;
    const before = this.lastStepAt;
    this.lastStepAt = this.ports.monotonic();
    if (end <= round.start) return;
    round.tookMs += this.lastStepAt - before;
    const own = splitResults(results).slice(Math.max(0, round.start - start), round.end - start);
    const reverted = own
      .flatMap(parseResults)
      .filter(({ reasonJson }) => reasonJson !== 'null')
      .map(receiptOf);
    const failed = reverted.filter(({ reason }) => !isVoided(reason));
    round.voided += reverted.length - failed.length;
    if (failed.length > 0) this.ports.onReverts(failed);
    if (end < round.end) return;

    this.current = null;
    const count = round.end - round.start;
    // A hook that sets an earlier timer makes the rest of its round stale, and may well do so again.
    const wanted = round.voided > 0 ? count - round.voided : ROUND.growth * count;
    const fitting = Math.floor((count * ROUND.targetMs) / round.tookMs);
    this.limit = Math.max(1, Math.min(wanted, fitting, ROUND.most));
  }
}
