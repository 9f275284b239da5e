import { Worker } from 'node:worker_threads';
import type { AppStorage } from '@pawl/actors';
import type { ChainContext } from './call';
import { distFile } from './dist-file';
import { WORKER_HEAP_MIB } from './limits';
import { reasonOf } from './reason';
import { Scoreboard } from './scoreboard';
import { watch } from './watchdog';
import type { FromWorker, Job, JobAnswers, JobFailure, Read, ToWorker, WorkerData } from './worker-messages';

export interface ThreadOptions {
  readonly code: string;
  readonly chain: ChainContext;
  readonly storage: AppStorage;
  /** Takes what the app prints. */
  onOutput(stream: 'stdout' | 'stderr', text: string): void;
}

export interface Death {
  readonly kind: 'died';
  readonly code: 'timeout' | 'limit' | 'app';
  readonly reason: string;
  /** False if the thread died outside the job, which is then not to blame. */
  readonly inJob: boolean;
}

export type JobEnd<Kind extends Job['kind']> =
  | { readonly kind: 'answered'; readonly answer: JobAnswers[Kind] }
  | ({ readonly kind: 'failed' } & JobFailure)
  | Death;

const OUT_OF_MEMORY = 'The app ran out of memory';

/** One life of a worker, which does a job at a time. */
export class AppThread {
  readonly board = new Scoreboard();
  private readonly worker: Worker;
  private readsAnswered = 0;
  private death: Death | null = null;
  private endJob: ((end: JobEnd<Job['kind']>) => void) | null = null;

  constructor(private readonly options: ThreadOptions) {
    const workerData: WorkerData = { code: options.code, chain: options.chain, memory: this.board.memory };
    this.worker = new Worker(distFile('app-worker.js'), {
      workerData,
      stdout: true,
      stderr: true,
      // The host's flags, such as --input-type or a loader, are not meant for the app.
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MIB, maxYoungGenerationSizeMb: 96 },
    });
    for (const stream of ['stdout', 'stderr'] as const)
      this.worker[stream].setEncoding('utf8').on('data', (text: string) => options.onOutput(stream, text));
    this.worker.on('message', (message: FromWorker) => {
      if (message.kind === 'read') void this.serve(message.id, message.read);
      else this.endJob?.(message);
    });
    this.worker.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') this.die('limit', OUT_OF_MEMORY);
      else this.die('app', reasonOf(error));
    });
    this.worker.on('exit', (code) => this.die('app', `The app exited with code ${code}`));
  }

  get alive(): boolean {
    return this.death === null;
  }

  /** `timeoutMs` is for each call into the app that the job makes. */
  async perform<J extends Job>(job: J, timeoutMs: number): Promise<JobEnd<J['kind']>> {
    const { worker, board } = this;
    board.clear();
    if (this.death) return { ...this.death, inJob: false };
    const waitsForStorage = (): boolean => board.readsAsked !== this.readsAnswered;
    const stopWatching = watch({ worker, board, waitsForStorage }, timeoutMs, (excess) => {
      if (excess === 'memory') this.die('limit', OUT_OF_MEMORY);
      else this.die('timeout', `The app did not finish within ${timeoutMs} ms`);
    });
    try {
      return await new Promise((resolve) => {
        this.endJob = resolve as (end: JobEnd<Job['kind']>) => void;
        this.send(job);
      });
    } finally {
      this.endJob = null;
      stopWatching();
    }
  }

  /** Does not wait for the thread's end: native code can put that off for ever. */
  stop(): void {
    this.board.running = false;
    this.die('app', 'The app was stopped');
  }

  private die(code: Death['code'], reason: string): void {
    if (this.death) return;
    this.death = { kind: 'died', code, reason, inJob: this.board.running };
    void this.worker.terminate();
    this.endJob?.(this.death);
  }

  private async serve(id: number, read: Read): Promise<void> {
    if (this.death) return;
    try {
      this.send({ kind: 'read', id, value: await readFrom(this.options.storage, read) });
    } catch (fault) {
      this.send({ kind: 'readFailed', id, detail: reasonOf(fault) });
    }
    this.readsAnswered = (this.readsAnswered + 1) | 0;
  }

  private send(message: ToWorker): void {
    this.worker.postMessage(message);
  }
}

function readFrom(storage: AppStorage, read: Read): Promise<unknown> {
  if (read.method === 'get') return storage.get(read.key);
  return read.method === 'list' ? storage.list(read.range) : storage.readLog(read.ref);
}
