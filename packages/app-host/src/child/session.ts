import type { AppStorage } from '@pawl/actors';
import type { Clock } from '@pawl/runtime';
import { Engine, type ResultSink, type RunReport } from '../engine/engine';
import { reasonOf, stackOf } from '../engine/reason';
import { LOAD_TIMEOUT_MS, MAX_CALL_GROWTH_BYTES, RUN_MS, SETUP_TIMEOUT_MS } from '../limits';
import { asApp, traitsOf } from '../loading/app-shape';
import type { AppSettings, FromApp, Job, JobAnswers, JobReply, Read, ToApp } from '../messages';
import { admitInTurn, admitTogether, rehearse } from './concurrent-jobs';
import { OpenJob } from './open-job';
import type { Scoreboard } from './scoreboard';
import { WarmingPace } from './warming-pace';

export interface SessionPorts {
  readonly board: Scoreboard;
  readonly clock: Clock;
  /** The message must be on its way when this returns, since the process may die right after. */
  send(message: FromApp): void;
  /** Gives the app's default export. */
  importApp(code: string, settings: AppSettings): Promise<unknown>;
}

type JobOf<Kind extends Job['kind']> = Extract<Job, { kind: Kind }>;

/** Does the node's jobs inside an app's process. It does no I/O of its own, so the simulator runs it too. */
export class Session {
  private readonly reads = new Map<number, { resolve(value: unknown): void; reject(fault: Error): void }>();
  private lastRead = 0;
  private loaded: { readonly engine: Engine; readonly txTimeoutMs: number } | null = null;

  private readonly pace: WarmingPace;

  constructor(private readonly ports: SessionPorts) {
    this.pace = new WarmingPace(ports.clock, ports.board);
  }

  receive(message: ToApp): void {
    if (message.kind === 'job') return void this.answer(message.id, message.job);
    const waiting = this.reads.get(message.id);
    this.reads.delete(message.id);
    this.ports.board.countWaits(-1);
    if (message.kind === 'read') waiting?.resolve(message.value);
    else waiting?.reject(new Error(message.detail));
  }

  private async answer(id: number, job: Job): Promise<void> {
    const limitMs = job.kind === 'setUp' ? SETUP_TIMEOUT_MS : (this.loaded?.txTimeoutMs ?? LOAD_TIMEOUT_MS);
    const { time, memory } = job.kind === 'trial' ? job.shares : { time: 1, memory: 1 };
    const open = new OpenJob(this.ports, id, Math.ceil(time * limitMs), memory * MAX_CALL_GROWTH_BYTES);
    const reply = await this.perform(job, open).then(
      (answer): JobReply => ({ kind: 'answered', answer }),
      (thrown: unknown): JobReply => ({ kind: 'failed', reason: reasonOf(thrown), stack: stackOf(thrown) }),
    );
    open.close(reply);
  }

  private async perform(job: Job, open: OpenJob): Promise<JobAnswers[Job['kind']]> {
    if (job.kind === 'load') return this.load(job);
    if (!this.loaded) throw new Error('The app is not loaded');
    const { engine } = this.loaded;
    switch (job.kind) {
      case 'setUp':
        return engine.setUp(job.setup, job.block);
      case 'warm':
        engine.warm(job.start);
        return null;
      case 'execute':
        return this.execute(engine, job, open);
      case 'trial': {
        const run = await engine.prepareFirst(job.run);
        open.step();
        return engine.execute(run, stepwiseSink(open, true));
      }
      case 'admit':
        return (job.stepwise ? admitInTurn : admitTogether)(engine, job, open);
      case 'rehearse':
        return rehearse(engine, job, open);
      case 'query':
        return engine.query(job);
    }
  }

  private async load({ code, settings }: JobOf<'load'>): Promise<JobAnswers['load']> {
    const { clock, importApp } = this.ports;
    const app = asApp(await importApp(code, settings));
    const storage: AppStorage = {
      getMany: (keys) => this.ask({ method: 'getMany', keys }),
      scan: (scan) => this.ask({ method: 'scan', scan }),
      readLog: (ref, index) => this.ask({ method: 'readLog', ref, index }),
      searchDueLog: (search) => this.ask({ method: 'searchDueLog', search }),
    };
    const engine = new Engine(app, storage, {
      ...settings,
      now: () => clock.monotonic(),
      paceWarming: () => this.pace.afterPage(),
    });
    this.loaded = { engine, txTimeoutMs: settings.txTimeoutMs };
    return traitsOf(app);
  }

  private async execute(engine: Engine, job: JobOf<'execute'>, open: OpenJob): Promise<RunReport> {
    const { board } = this.ports;
    if (job.run.findings.length > 0) this.pace.giveWay();
    if (!job.isTrial) engine.warm(job.run.start);
    if (job.stepwise) return engine.execute(job.run, stepwiseSink(open, job.isTrial));

    board.keepResultsOf(open.id);
    const report = await engine.execute(job.run, {
      get bytes() {
        return board.resultBytes;
      },
      append: (line) => board.append(line),
      ...pacing(open),
    });
    open.add({ kind: 'results', bytes: board.results() });
    return report;
  }

  private ask<T>(read: Read): Promise<T> {
    return new Promise((resolve, reject) => {
      const id = ++this.lastRead;
      this.reads.set(id, { resolve, reject });
      this.ports.board.countWaits(1);
      this.ports.send({ kind: 'read', id, read });
    });
  }
}

function stepwiseSink(open: OpenJob, isTrial: boolean): ResultSink {
  let bytes = 0;
  return {
    get bytes() {
      return bytes;
    },
    begin: () => open.tell({ kind: 'began' }),
    append(line) {
      const result = Buffer.from(line);
      bytes += result.length;
      open.tell({ kind: 'results', bytes: result });
      open.step();
    },
    savepoint: isTrial
      ? (added, gasUsed, isSpending) =>
          open.tell({ kind: 'savepoint', savepoint: { ...added, gasUsed, isSpending } })
      : undefined,
    ...pacing(open),
  };
}

function pacing(open: OpenJob): Pick<ResultSink, 'step' | 'isOverdue'> {
  const due = open.clock.monotonic() + RUN_MS;
  return { step: () => open.step(), isOverdue: () => open.clock.monotonic() > due };
}
