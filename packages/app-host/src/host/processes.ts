import type { AppStorage } from '@pawl/actors';
import type { Clock } from '@pawl/runtime';
import { AppError, type AppBundle } from '../loading/app-bundle';
import type { AppSettings, AppTraits, Death, JobFailure } from '../messages';
import { AppProcess, type Launch, type Role } from './app-process';

/** Why a process ended in the middle of a job, and what it was running. */
export interface DeathReport {
  readonly reason: string;
  /** Such as `execute` or `migrate`. */
  readonly hook: string;
  /** For `execute`, the first transaction without a result. It need not be the cause. */
  readonly index?: number;
}

export interface ProcessesOptions {
  readonly bundle: AppBundle;
  readonly settings: AppSettings;
  readonly launch: Launch;
  readonly clock: Clock;
  readonly idleMs: number;
  onDeath(report: DeathReport): void;
}

export interface Loaded {
  readonly process: AppProcess;
  readonly traits: AppTraits;
}

/** Starts the processes of one chain's app, and ends them all together. */
export class Processes {
  private readonly living = new Set<AppProcess>();
  private closed = false;

  constructor(readonly options: ProcessesOptions) {}

  /** A fresh process with the app loaded. Throws an `AppError` that names the file and line if it cannot be. */
  async start(role: Role, storage: AppStorage, onEnd?: () => void): Promise<Loaded> {
    this.assertOpen();
    const { bundle, settings } = this.options;
    const process: AppProcess = new AppProcess({
      ...this.options,
      role,
      storage,
      onEnd: () => (this.living.delete(process), onEnd?.()),
    });
    this.living.add(process);
    const end = await process.perform({ kind: 'load', code: bundle.code, settings });
    this.assertOpen();
    if (end.kind === 'answered') return { process, traits: end.answer };
    process.stop();
    throw new AppError(`The app failed to load: ${bundle.explain(end)}`);
  }

  /**
   * Ends a process whose job got no answer, and gives the cause. Pawl's own code fails a job only if the app has
   * broken what that code relies on, so such a failure counts as a death.
   */
  bury(process: AppProcess, end: Death | JobFailure, during: Omit<DeathReport, 'reason'>): Death {
    process.stop();
    // A process that the node itself has ended says nothing about a transaction.
    this.assertOpen();
    this.options.onDeath({ ...during, reason: end.reason });
    return end.kind === 'died' ? end : { kind: 'died', code: 'app', reason: end.reason };
  }

  close(): void {
    this.closed = true;
    for (const process of this.living) process.stop();
  }

  private assertOpen(): void {
    if (this.closed) throw new Error('The app is closed');
  }
}
