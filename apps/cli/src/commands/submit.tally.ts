import type { Refusal, SubmitResult } from '@pawl/protocol';
import { notice } from '../output';

const MAX_REFUSALS_SHOWN = 100;

/** What the node has answered, in the order of the input. */
export class Tally {
  new = 0;
  duplicate = 0;
  refused = 0;
  readonly refusals: (Refusal & { line: number })[] = [];
  /** The transaction with the highest index: once it has reached a level, all have. */
  last: (SubmitResult & { body: Uint8Array }) | undefined;
  /** The line on which the latest entry that was answered starts. */
  lastLine: number | undefined;
  /** The first line that repeats one which this run sequenced. */
  firstRepeat: number | undefined;
  #firstNewIndex = Infinity;

  accept(line: number, result: SubmitResult, body: Uint8Array): void {
    const { index, id, duplicate } = result;
    this.lastLine = line;
    this[duplicate ? 'duplicate' : 'new']++;
    if (!duplicate) this.#firstNewIndex = Math.min(this.#firstNewIndex, index);
    if (index > (this.last?.index ?? -1)) this.last = { index, id, duplicate, body };
    else if (duplicate && index >= this.#firstNewIndex) this.firstRepeat ??= line;
  }

  refuse(line: number, { code, detail }: Refusal): void {
    this.lastLine = line;
    if (++this.refused === MAX_REFUSALS_SHOWN + 1) notice('further refusals are only counted');
    if (this.refused > MAX_REFUSALS_SHOWN) return;
    this.refusals.push({ line, code, detail });
    notice(`line ${line}: ${detail} (${code})`);
  }

  toString(): string {
    return `${this.new} new, ${this.duplicate} duplicate, ${this.refused} refused`;
  }
}
