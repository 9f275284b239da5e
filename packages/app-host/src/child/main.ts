/** The process that an app runs in. It starts again after each crash, so it imports little. */
import { once } from 'node:events';
import { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { systemClock } from '@pawl/runtime';
import { distFile } from '../dist-file';
import { reasonOf, stackOf } from '../engine/reason';
import { maxLifeGrowthBytes } from '../limits';
import { BUNDLE_NAME, FD, type AppSettings, type FromApp, type ToApp } from '../messages';
import { endGroup } from '../process-group';
import { decoder, writeNow } from '../wire';
import type { GuardData } from './guard';
import { PULSE_MS } from './meter';
import { Scoreboard } from './scoreboard';
import { Session } from './session';

const end = (): void => endGroup(process.pid);

const board = new Scoreboard();
const maxRss = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
const guard = new Worker(distFile('app-guard.js'), {
  workerData: { memory: board.memory, maxRss } satisfies GuardData,
  // With no flags and no environment, it preloads nothing that was meant for the app.
  execArgv: [],
  env: {},
});
const guarded = once(guard, 'message');
guard.on('exit', end);

function send(message: FromApp): void {
  board.countMessage();
  board.countWaits(1);
  try {
    writeNow(FD.fromApp, message);
  } catch {
    end();
  }
  board.countWaits(-1);
}

async function importApp(code: string, { cacheBytes }: AppSettings): Promise<unknown> {
  const source = Buffer.from(`${code}\n//# sourceURL=${BUNDLE_NAME}`).toString('base64');
  const module = (await import(`data:text/javascript;base64,${source}`)) as {
    default?: { default?: unknown };
  };
  await guarded;
  maxRss[0] = process.memoryUsage.rss() + maxLifeGrowthBytes(cacheBytes);
  // CommonJS compiled from a module nests its default export once more.
  return module.default?.default ?? module.default;
}

const session = new Session({ board, clock: systemClock, send, importApp });
new Socket({ fd: FD.toApp, writable: false })
  .on(
    'data',
    decoder<ToApp>((message) => session.receive(message)),
  )
  .on('error', end)
  .on('close', end);
setInterval(() => board.pulse(), PULSE_MS);

process.on('exit', () => send({ kind: 'lastWords', death: null, salvage: board.salvage() }));
// A service manager signals all of a service's processes. The node needs this process until it has drained.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
// An app that closes its output only loses what it prints.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
// Such an error may stem from a transaction that ended long ago, so it must not cost the current one.
for (const event of ['uncaughtException', 'unhandledRejection'])
  process.on(event, (thrown: unknown) => console.error(`Uncaught: ${stackOf(thrown) || reasonOf(thrown)}`));
