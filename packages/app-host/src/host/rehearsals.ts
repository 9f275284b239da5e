import type { AppRun, AppStorage, PackedRun, RecentState } from '@pawl/actors';
import type { RunReport } from '../engine/engine';
import type { Prepared } from '../engine/prepared';
import { countOf, sliceRun, sliceRuns } from '../packed-run';
import type { Finding } from '../state/app-state';
import type { AppProcess } from './app-process';
import { NO_LOGS } from './check-storage';
import type { Processes } from './processes';

/** The size of one rehearsal, and how far ahead of execution one may start. A few transactions gain nothing from reading together. */
const TXS = { least: 16, most: 2000, ahead: 6000 };
/** What one rehearsal may read. */
const MAX_FOUND_CHARACTERS = 8 * 1024 * 1024;
/** A rehearsal that takes longer is given up, and there is none for a while. */
const PATIENCE_MS = 3000;
const REST_MS = 10_000;

/** The terms of the estimate of what rehearsing saves. They need only be of the right size. */
const ESTIMATE = {
  /** A trip to storage and back. */
  readMs: 0.2,
  /** Rehearsing one transaction, besides the app's own work. */
  txMs: 0.02,
  /** The weight of the runs before the last. */
  memory: 0.7,
  /** The saving from which it is worth a process. */
  thresholdMs: 20,
};

/**
 * Reads ahead for execution, while much of the state that it needs is not cached. Only the app knows what a
 * transaction will read. So the next transactions are first rehearsed: they run all at once in a process of their
 * own, on the stored state. Their results are thrown away, and what storage answered goes to the cache.
 * A rehearsal can be wrong, slow or fatal, and none of that reaches a receipt.
 */
export class Rehearsals {
  private process: AppProcess | null = null;
  private findings: Finding[] = [];
  private foundCharacters = 0;
  private inProgress: { readonly start: number; readonly over: Promise<void> } | null = null;
  /** The first index that has not been rehearsed. */
  private next = 0;
  private latest: AppRun | null = null;
  private savingMs = 0;
  private restsUntil = 0;

  constructor(
    private readonly processes: Processes,
    private readonly storage: Omit<RecentState, 'dueSetup'>,
    /** What `prepare` has ready for a run's first transactions. Null if the app has no `prepare`. */
    private readonly prepared: ((run: PackedRun) => Prepared[]) | null,
  ) {}

  /** What has been found for a run. Rehearsals go on with what follows it. */
  async before(run: AppRun): Promise<Finding[]> {
    this.latest = run;
    this.goOn();
    while (this.inProgress && this.inProgress.start < run.start + countOf(run)) await this.inProgress.over;
    return this.findings.splice(0);
  }

  /** Rehearsing pays when reads cost a run more than running its transactions a second time would. */
  after({ waitedMs, sparedReads }: RunReport, txs: number, elapsedMs: number): void {
    const waited = Math.min(waitedMs, elapsedMs);
    const saving = waited + sparedReads * ESTIMATE.readMs - (elapsedMs - waited) - txs * ESTIMATE.txMs;
    this.savingMs = Math.max(0, ESTIMATE.memory * this.savingMs + saving);
  }

  private isWorthIt(): boolean {
    return (
      this.savingMs > ESTIMATE.thresholdMs && this.processes.options.clock.monotonic() >= this.restsUntil
    );
  }

  /** Begins the next rehearsal, if there is a reason for one and nothing in its way. */
  private goOn(): void {
    const run = this.latest;
    if (!run || this.inProgress || !this.isWorthIt()) return;
    const start = Math.max(this.next, run.start);
    if (start >= run.start + TXS.ahead) return;
    const ahead = sliceRuns([run, ...(run.upcoming ?? [])], start - run.start, TXS.most);
    const prepared = this.prepared?.(ahead) ?? null;
    const count = prepared?.length ?? countOf(ahead);
    if (count < TXS.least) return;
    this.next = start + count;
    const rehearsed = { ...run, ...sliceRun(ahead, 0, count), upcoming: undefined, start };
    const over = this.rehearse(rehearsed, prepared).then(() => {
      this.inProgress = null;
      this.goOn();
    });
    this.inProgress = { start, over };
  }

  private async rehearse(run: AppRun, prepared: Prepared[] | null): Promise<void> {
    const { clock } = this.processes.options;
    let timer: unknown;
    try {
      if (!this.process?.alive)
        ({ process: this.process } = await this.processes.start('rehearse', this.recording()));
      const { process } = this;
      this.foundCharacters = 0;
      timer = clock.setTimeout(() => process.stop(), PATIENCE_MS);
      const end = await process.perform({ kind: 'rehearse', run: { ...run, prepared, findings: [] } });
      if (end.kind === 'answered') return;
      process.stop();
    } catch {
      // If the app cannot be loaded, execution will say so.
    } finally {
      if (timer !== undefined) clock.clearTimeout(timer);
    }
    this.restsUntil = clock.monotonic() + REST_MS;
  }

  /** Storage as a rehearsal reads it. */
  private recording(): AppStorage {
    const record = async <T>(
      read: () => Promise<T>,
      finding: (answer: T, asOf: number) => Finding,
    ): Promise<T> => {
      if (this.foundCharacters > MAX_FOUND_CHARACTERS) throw new Error('A rehearsal may read no more');
      const asOf = this.storage.executedTo();
      const answer = await read();
      const found = finding(answer, asOf);
      this.findings.push(found);
      this.foundCharacters += charactersOf(found);
      return answer;
    };
    return {
      getMany: (keys) =>
        record(
          () => this.storage.getMany(keys),
          (values, asOf) => ({ asOf, keys, values }),
        ),
      scan: (scan) =>
        record(
          () => this.storage.scan(scan),
          (page, asOf) => ({ asOf, scan, page }),
        ),
      ...NO_LOGS,
    };
  }
}

function charactersOf(finding: Finding): number {
  const texts = 'page' in finding ? finding.page.entries.flat() : finding.keys.concat(finding.values);
  return texts.reduce((sum, text) => sum + text.length, 0);
}
