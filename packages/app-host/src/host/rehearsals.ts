import type { AppRun, AppStorage, StateStorage } from '@pawl/actors';
import { frameCount, parseFrames, sliceFrames, type Frames } from '@pawl/protocol';
import type { RunReport } from '../engine/engine';
import type { Prepared } from '../engine/prepared';
import type { Finding } from '../state/app-state';
import type { AppProcess } from './app-process';
import type { Processes } from './processes';

/** Fewer transactions than the least gain nothing from reading together. */
const TXS = { least: 16, most: 2000 };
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
  private runStart = 0;
  private savingMs = 0;
  private restsUntil = 0;

  constructor(
    private readonly processes: Processes,
    private readonly storage: StateStorage,
    /** What `prepare` has ready for the first of some frames. Null if the app has no `prepare`. */
    private readonly prepared: ((frames: Frames) => Prepared[]) | null,
  ) {}

  /** What has been found for a run. It also begins to rehearse what follows the run. */
  async before(run: AppRun): Promise<Finding[]> {
    this.runStart = run.start;
    if (!this.inProgress && !this.isWorthIt()) return this.findings.splice(0);
    const end = run.start + frameCount(parseFrames(run.frames));
    if (this.inProgress && this.inProgress.start < end) await this.inProgress.over;
    if (this.next <= run.start) await this.begin(run);
    if (this.next < end + TXS.most) void this.begin(run);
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

  private begin(run: AppRun): Promise<void> | undefined {
    if (this.inProgress || !this.isWorthIt()) return undefined;
    const start = Math.max(this.next, run.start);
    const all = parseFrames(Buffer.concat([run.frames, ...(run.upcoming ?? [])]));
    const from = Math.min(start - run.start, frameCount(all));
    const ahead = sliceFrames(all, from, Math.min(from + TXS.most, frameCount(all)));
    const prepared = this.prepared?.(ahead) ?? null;
    const count = prepared?.length ?? frameCount(ahead);
    if (count < TXS.least) return undefined;
    this.next = start + count;
    const frames = sliceFrames(ahead, 0, count).bytes;
    const over = this.rehearse({ ...run, upcoming: undefined, start, frames }, prepared);
    this.inProgress = { start, over: over.finally(() => (this.inProgress = null)) };
    return this.inProgress.over;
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

  /** Storage as a rehearsal reads it. Other chains' logs are left out, since reading one may ask an EVM node. */
  private recording(): AppStorage {
    const record = async <T>(
      read: () => Promise<T>,
      finding: (answer: T, asOf: number) => Finding,
    ): Promise<T> => {
      if (this.foundCharacters > MAX_FOUND_CHARACTERS) throw new Error('A rehearsal may read no more');
      const asOf = this.runStart;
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
      readLog: async () => 'not_yet',
    };
  }
}

function charactersOf(finding: Finding): number {
  const texts = 'page' in finding ? finding.page.entries.flat() : finding.keys.concat(finding.values);
  return texts.reduce((sum, text) => sum + text.length, 0);
}
