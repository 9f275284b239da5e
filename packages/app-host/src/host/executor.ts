import { countResults, formatResult } from '@pawl/actors';
import type { AppPort, AppStorage, BlockContext, RunOutcome, Savepoint, Setup } from '@pawl/actors';
import { toHex } from '@pawl/protocol';
import { NO_EFFECTS, SavedEffects } from '../engine/effects';
import type { PreparedRun, RunReport } from '../engine/engine';
import { AppError } from '../loading/app-bundle';
import type { AppTraits, Death } from '../messages';
import { countOf, sliceRun } from '../packed-run';
import type { AppProcess } from './app-process';
import type { Loaded, Processes } from './processes';
import { Slots } from './slots';

type Kept = Omit<Savepoint, 'isSpending'>;

const NOTHING_KEPT: Kept = { ...NO_EFFECTS, gasUsed: 0 };
const DONE: RunReport = { stop: { kind: 'done' }, waitedMs: 0, sparedReads: 0 };

export type Executed = RunOutcome & RunReport;

interface Attempt {
  readonly results: Buffer;
  readonly end: RunReport | Death;
  /** These three are known only of a trial. */
  readonly began: boolean;
  readonly savepoint: Kept;
  /** What a system transaction spent before its hook. */
  readonly spent: Kept;
}

/**
 * Does the block-producer's jobs, one at a time, in a process that is replaced when it dies.
 *
 * A death is no verdict: an earlier transaction, another program or the machine may have caused it. The first
 * transaction without a result becomes the suspect, and runs again alone in a fresh process. Only if that process
 * dies in it too does the transaction revert.
 */
export class Executor {
  private loaded: Loaded | null = null;
  private readonly turns = new Slots(1);
  private suspect: number | null = null;
  /** Below this index a crash may be waiting, so runs are stepwise and the next death names its transaction. */
  private waryTo = 0;

  constructor(
    private readonly processes: Processes,
    private readonly storage: AppStorage,
  ) {}

  load(): Promise<AppTraits> {
    return this.turns.run(async () => (await this.current()).traits);
  }

  /** Ends the process now, and not once it has been idle for long. */
  release(): Promise<void> {
    return this.turns.run(async () => this.loaded?.process.stop());
  }

  warm(start: number): Promise<unknown> {
    return this.turns.run(async () => (await this.current()).process.perform({ kind: 'warm', start }));
  }

  setUp(setup: Setup, block: BlockContext): Promise<Uint8Array> {
    return this.turns.run(async () => {
      for (let isLastTry = false; ; isLastTry = true) {
        const { process } = await this.current();
        const end = await process.perform({ kind: 'setUp', setup, block });
        if (end.kind === 'answered') return Buffer.from(end.answer);
        if (end.kind === 'died') this.processes.bury(process, end, { hook: setup.hook });
        if (end.kind === 'died' && !isLastTry) continue;
        const why = this.processes.options.bundle.explain(end);
        throw new AppError(`The app's ${setup.hook} failed, and wrote nothing: ${why}`);
      }
    });
  }

  execute(run: PreparedRun): Promise<Executed> {
    return this.turns.run(async () => {
      if (run.start === this.suspect) return this.judge(run);
      const { process } = await this.current();
      const { results, end } = await this.attempt(process, run, false);
      if ('stop' in end) return { ...end, results };
      this.suspect = run.start + countResults(results);
      this.waryTo = run.start + countOf(run);
      if (this.suspect === this.waryTo) this.suspect = null;
      return results.length > 0 ? { ...DONE, results } : this.judge(run);
    });
  }

  readonly trial: AppPort['trial'] = (given, shares, onSavepoint) =>
    this.turns.run(async () => {
      this.loaded?.process.stop();
      const { process } = await this.current();
      const run = { ...given, upcoming: undefined, prepared: null, findings: [] };
      let results: Uint8Array = new Uint8Array();
      const end = await process.perform({ kind: 'trial', run, shares }, (note) => {
        if (note.kind === 'results') results = note.bytes;
        if (note.kind === 'savepoint') onSavepoint?.(note.savepoint);
      });
      process.stop();
      if (end.kind === 'answered') return { results, stop: end.answer.stop, death: null };
      const death = { code: end.kind === 'died' ? end.code : 'app', reason: end.reason };
      return { results, stop: DONE.stop, death: results.length > 0 ? null : death };
    });

  /** Runs the first transaction alone, in a fresh process. If that process lives, it goes on with the next run. */
  private async judge(run: PreparedRun): Promise<Executed> {
    const alone = {
      ...run,
      ...sliceRun(run, 0, 1),
      prepared: run.prepared?.slice(0, 1) ?? null,
      findings: [],
    };
    this.loaded?.process.stop();
    const { results, end, began, savepoint, spent } = await this.attempt(
      (await this.current()).process,
      alone,
      true,
    );
    if ('stop' in end || results.length > 0) return { ...('stop' in end ? end : DONE), results };
    if (!began) throw new AppError(`The app fails before any transaction reaches it: ${end.reason}`);
    const { code, reason } = end;
    const kept = code === 'timeout' ? spent : savepoint;
    const id = toHex(alone.ids);
    const line = formatResult({ ...kept, index: run.start, id, code, reason, outputJson: 'null' });
    return { ...DONE, results: Buffer.from(line) };
  }

  private async attempt(process: AppProcess, run: PreparedRun, isTrial: boolean): Promise<Attempt> {
    const results: Uint8Array[] = [];
    const heard = {
      began: false,
      savepoint: Object.assign(new SavedEffects(), { gasUsed: 0 }),
      spent: NOTHING_KEPT,
    };
    const stepwise = isTrial || run.start < this.waryTo;
    const end = await process.perform({ kind: 'execute', run, stepwise, isTrial }, (note) => {
      if (note.kind === 'began') heard.began = true;
      if (note.kind === 'results') results.push(note.bytes);
      if (note.kind !== 'savepoint') return;
      if (note.savepoint.isSpending) heard.spent = note.savepoint;
      heard.savepoint.add(note.savepoint);
      heard.savepoint.gasUsed = note.savepoint.gasUsed;
    });
    const done = { ...heard, results: Buffer.concat(results) };
    if (end.kind === 'answered') return { ...done, end: end.answer };
    const index = run.start + countResults(done.results);
    return { ...done, end: this.processes.bury(process, end, { hook: 'execute', index }) };
  }

  private async current(): Promise<Loaded> {
    if (this.loaded?.process.alive) return this.loaded;
    return (this.loaded = await this.processes.start('execute', this.storage));
  }
}
