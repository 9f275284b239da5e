/** The thread that an app runs in. It starts again after each crash, so it imports little. */
import { parentPort, workerData } from 'node:worker_threads';
import { MAX_RUN_RESULT_BYTES, type AppStorage } from '@pawl/actors';
import { asApp } from './app-shape';
import type { App } from './define-app';
import { Engine, refusalOf } from './engine';
import { RUN_MS } from './limits';
import { reasonOf } from './reason';
import { Scoreboard } from './scoreboard';
import { splitFrames } from './split-frames';
import {
  BUNDLE_NAME,
  type FromWorker,
  type Job,
  type JobAnswers,
  type Read,
  type ToWorker,
  type WorkerData,
} from './worker-messages';

const { code, chain, memory } = workerData as WorkerData;
const board = new Scoreboard(memory);
const reads = new Map<number, { resolve(value: unknown): void; reject(fault: Error): void }>();
let loaded: { readonly app: App<unknown>; readonly engine: Engine } | undefined;

const storage: AppStorage = {
  get: (key) => ask({ method: 'get', key }),
  list: (range) => ask({ method: 'list', range }),
  readLog: (ref) => ask({ method: 'readLog', ref }),
};

function send(message: FromWorker): void {
  parentPort?.postMessage(message);
}

function ask<T>(read: Read): Promise<T> {
  return new Promise((resolve, reject) => {
    const id = board.askRead();
    reads.set(id, { resolve, reject });
    send({ kind: 'read', id, read });
  });
}

async function load(): Promise<JobAnswers['load']> {
  const source = Buffer.from(`${code}\n//# sourceURL=${BUNDLE_NAME}`).toString('base64');
  const module = (await import(`data:text/javascript;base64,${source}`)) as {
    default?: { default?: unknown };
  };
  // CommonJS compiled from a module nests its default export once more.
  const app = asApp(module.default?.default ?? module.default);
  loaded = { app, engine: new Engine(app, storage, chain) };
  return { identity: { name: app.name, version: app.version }, hasCheck: app.check !== undefined };
}

async function perform(job: Job): Promise<JobAnswers[Job['kind']]> {
  if (job.kind === 'load' || !loaded) return load();
  if (job.kind === 'setUp') return loaded.engine.setUp(job.setup, job.block);
  if (job.kind === 'warm') {
    loaded.engine.warm(job.start);
    return null;
  }
  if (job.kind === 'execute') {
    const due = performance.now() + RUN_MS;
    return loaded.engine.execute(job.run, board, () => performance.now() > due);
  }
  for (const body of splitFrames(job.frames)) {
    board.append(`${JSON.stringify(await refusalOf(loaded.app, body))}\n`);
    if (board.bytes >= MAX_RUN_RESULT_BYTES) break;
  }
  return null;
}

async function answer(job: Job): Promise<void> {
  board.running = true;
  const message = await perform(job).then(
    (answer): FromWorker => ({ kind: 'answered', answer }),
    (thrown: unknown): FromWorker => ({ kind: 'failed', reason: reasonOf(thrown), stack: stackOf(thrown) }),
  );
  board.running = false;
  send(message);
}

function stackOf(thrown: unknown): string {
  return (thrown instanceof Error && thrown.stack) || '';
}

parentPort?.on('message', (message: ToWorker) => {
  if (message.kind !== 'read' && message.kind !== 'readFailed') return void answer(message);
  const waiting = reads.get(message.id);
  reads.delete(message.id);
  if (message.kind === 'read') waiting?.resolve(message.value);
  else waiting?.reject(new Error(message.detail));
});

// Such an error may stem from a transaction that ended long ago, so it must not cost the current one.
process.on('uncaughtException', (thrown) =>
  console.error(`Uncaught: ${stackOf(thrown) || reasonOf(thrown)}`),
);
