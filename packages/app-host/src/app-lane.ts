import { AppError, type AppBundle } from './app-bundle';
import { AppThread, type JobEnd, type ThreadOptions } from './app-thread';
import { LOAD_TIMEOUT_MS } from './limits';
import type { Scoreboard } from './scoreboard';
import type { Job, JobAnswers } from './worker-messages';

interface LoadedThread {
  readonly thread: AppThread;
  readonly app: JobAnswers['load'];
}

/** Jobs in turn, on a worker that is replaced when it dies. */
export class AppLane {
  private thread: AppThread | null = null;
  private loaded: LoadedThread | null = null;
  private turn: Promise<unknown> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly bundle: AppBundle,
    private readonly options: Omit<ThreadOptions, 'code'>,
  ) {}

  async load(): Promise<LoadedThread> {
    if (this.closed) throw new Error('The app is closed');
    if (this.loaded?.thread.alive) return this.loaded;
    const thread = (this.thread = new AppThread({ ...this.options, code: this.bundle.code }));
    const end = await thread.perform({ kind: 'load' }, LOAD_TIMEOUT_MS);
    if (end.kind === 'answered') return (this.loaded = { thread, app: end.answer });
    thread.stop();
    throw new AppError(`The app failed to load: ${this.bundle.explain(end)}`);
  }

  /** `collect` gets the scoreboard before another job can clear it. */
  perform<J extends Job, T>(
    job: J,
    timeoutMs: number,
    collect: (end: JobEnd<J['kind']>, board: Scoreboard) => T,
  ): Promise<T> {
    const result = this.turn.then(async () => {
      for (let attempt = 1; ; attempt++) {
        const { thread } = await this.load();
        const end = await thread.perform(job, timeoutMs);
        if (end.kind !== 'died' || end.inJob || thread.board.bytes > 0) return collect(end, thread.board);
        if (attempt === 2)
          throw new AppError(`The app keeps failing while idle: ${this.bundle.explain(end)}`);
      }
    });
    this.turn = result.catch(() => undefined);
    return result;
  }

  close(): void {
    this.closed = true;
    this.thread?.stop();
  }
}
