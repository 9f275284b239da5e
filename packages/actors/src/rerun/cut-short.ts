import type { Savepoint } from '../block-producer/app-port';
import { formatResult } from '../block-producer/results';
import type { ClaimedResult } from './claim';

/** An app may make thousands of savepoints that no receipt tells apart. */
const MAX_RESULTS = 16;

/** The results that a transaction would leave if its process ended along the way, and that fit a claimed revert. */
export class CutShort {
  /** Some results that fit were dropped. */
  isIncomplete = false;
  private readonly lines: string[] = [];
  private readonly writes = new Map<string, string>();
  private readonly logsJson: string[] = [];
  private readonly consumedJson: string[] = [];

  /** `onlySpent` leaves out the app's own savepoints, which a timeout does not keep. */
  constructor(
    private readonly claim: ClaimedResult,
    private readonly onlySpent: boolean,
  ) {
    this.keep(onlySpent && claim.receipt.code !== 'timeout' ? claim.receipt.gasUsed : 0);
  }

  readonly add = ({ writes, logsJson, consumedJson, gasUsed, isSpending }: Savepoint): void => {
    if (this.onlySpent && !isSpending) return;
    for (const [key, json] of writes) this.writes.set(key, json);
    for (const json of logsJson) this.logsJson.push(json);
    for (const json of consumedJson) this.consumedJson.push(json);
    this.keep(gasUsed);
  };

  /** In the format of `results.ts`, from the latest savepoint back. */
  get results(): string[] {
    return this.lines.toReversed();
  }

  private keep(gasUsed: number): void {
    const { writes, logsJson, consumedJson } = this;
    const { index, id, code, reason, ...claimed } = this.claim.receipt;
    if (code === null || gasUsed !== claimed.gasUsed || logsJson.length !== claimed.logs.length) return;
    const kept = { gasUsed, logsJson, consumedJson, writes };
    const line = formatResult({ index, id, code, reason, outputJson: 'null', ...kept });
    if (!line.startsWith(`${this.claim.receiptJson}\t`) || line === this.lines.at(-1)) return;
    if (this.lines.push(line) <= MAX_RESULTS) return;
    this.lines.shift();
    this.isIncomplete = true;
  }
}
