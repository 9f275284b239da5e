// Runs one transaction by itself, and finds the results that fit its claimed receipt.
import { toUtf8 } from '@pawl/protocol';
import type { AppRun, LimitShares, Trial } from '../block-producer/app-port';
import { parseResults, type StoredResult } from '../block-producer/results';
import { resultsWithQueue } from '../timers/queue-writes';
import type { Choices } from './choices';
import { bearsOut, type ClaimedResult } from './claim';
import { CutShort } from './cut-short';
import type { Agreed, Excuse } from './finding';
import type { RerunPorts } from './ports';

/** How much of a limit a transaction must use here, for a receipt to stand which says that it used all. */
const PLAUSIBLE_SHARE = 0.1;

/** What one way of answering `ctx.consume` has led to. */
export interface Way {
  readonly fitting: readonly Agreed[];
  /** What the app gives here, if it finishes. */
  readonly own: StoredResult | null;
  /** Why a difference, here or further on in the block, would be no evidence. */
  readonly doubt: string | null;
  readonly needsMoreTime?: boolean;
}

const undecided = (doubt: string): Way => ({ fitting: [], own: null, doubt });

export class LoneTrial {
  /** Why the claim may stand even if the app gives something else here. */
  private readonly excuse: Excuse | null;

  constructor(
    private readonly ports: RerunPorts,
    private readonly run: AppRun,
    private readonly claim: ClaimedResult,
    private readonly answers: Choices,
  ) {
    const { index, code, logs } = claim.receipt;
    const isAccepted = ports.accept.includes(index) && logs.length === 0;
    this.excuse = isAccepted ? 'accept' : code === 'timeout' || code === 'limit' ? code : null;
  }

  /** Tries the way that `answers` stands at, with `patience` times the time limit. */
  async tryWay(patience: number): Promise<Way> {
    const { claim, excuse } = this;
    const { logs } = this.ports;
    const { index, code } = claim.receipt;
    const cut = new CutShort(claim, excuse === 'timeout' || excuse === 'accept');
    const { results, stop, death } = await this.trial({ time: patience, memory: 1 }, cut);
    if (stop.kind === 'stalled') return undecided(stop.detail);

    const logDoubt = logs.isOpen(index) || death !== null ? logs.doubtAbout(index) : null;
    const finished = await this.completed(results, null);
    const [own = null] = finished.results;
    if (own && bearsOut(own, claim)) return { fitting: [finished], own, doubt: logDoubt };

    // A claim that a limit was reached is plausible if the transaction also dies under a share of that limit.
    let lastDeath = death;
    if (excuse !== null && excuse === code && death?.code !== code && cut.results.length > 0) {
      const [time, memory] = code === 'timeout' ? [PLAUSIBLE_SHARE, 1] : [patience, PLAUSIBLE_SHARE];
      const strained = await this.trial({ time, memory });
      if (strained.stop.kind === 'stalled') return undecided(strained.stop.detail);
      lastDeath = strained.death ?? death;
    }
    const mayBeCutShort = excuse === 'accept' || lastDeath?.code === code;
    const fitting = mayBeCutShort ? await this.fittingAmong(cut.results) : [];
    if (mayBeCutShort && cut.isIncomplete)
      return { fitting, own, doubt: 'it makes too many savepoints for each to be tried' };

    if (fitting.length > 0) {
      // A process that died here may not have reached the operator's savepoint. A timeout keeps none, so two timeouts agree.
      const isSure = death === null || (death.code === 'timeout' && code === 'timeout');
      const doubt = isSure ? logDoubt : `transaction ${index} does not finish here. ${death.reason}`;
      return { fitting, own, doubt };
    }
    if (lastDeath === null || (death === null && lastDeath.code === code))
      return { fitting, own, doubt: logs.doubtAbout(index) };
    // The death may be this machine's fault, so it is never held against the operator.
    const doubt = `it does not finish here. ${lastDeath.reason}`;
    return { fitting, own, doubt, needsMoreTime: lastDeath.code === 'timeout' };
  }

  private async trial(shares: LimitShares, cut?: CutShort): Promise<Trial> {
    const { ports, run, claim, answers } = this;
    const app = await ports.app();
    answers.repeat();
    ports.logs.begin(run.block.number, [claim], answers);
    return app.trial(run, shares, cut?.add);
  }

  private async fittingAmong(lines: readonly string[]): Promise<Agreed[]> {
    const all = await Promise.all(lines.map((line) => this.completed(toUtf8(line), this.excuse)));
    return all.filter(({ results: [result] }) => result && bearsOut(result, this.claim));
  }

  /** A trial's result lacks what its timers change in their queue. */
  private async completed(line: Uint8Array, excuse: Excuse | null): Promise<Agreed> {
    const { hasSystemTxs, storage } = this.ports;
    const bytes = hasSystemTxs ? await resultsWithQueue(line, this.run.setupWrites, storage) : line;
    return { kind: 'agreed', bytes, results: parseResults(bytes), excuse };
  }
}
