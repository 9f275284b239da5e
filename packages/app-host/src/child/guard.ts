/**
 * The second thread of an app's process. It runs none of the app's code, so it can end the process whatever the
 * app is doing: when a call passes a limit, and when the node is gone.
 */
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { FD, type FromApp } from '../messages';
import { endGroup } from '../process-group';
import { writeNow } from '../wire';
import { Meter, type Sample } from './meter';
import { Scoreboard } from './scoreboard';
import { readActivity, readTimes } from './threads';

const TICK_MS = 20;
const IDLE_TICK_MS = 250;
const HEARTBEAT_MS = 500;
const LAST_STANDARD_FD = 2;

export interface GuardData {
  readonly memory: SharedArrayBuffer;
  /** The size that the process may reach, as one 64-bit float. It is set once the app has loaded. */
  readonly maxRss: Float64Array;
}

const { memory, maxRss } = workerData as GuardData;
const board = new Scoreboard(memory);

/** If the app has closed stdout, the next file to be opened would get its number, and libuv aborts when that is closed. */
function fillStandardDescriptors(): void {
  let fd: number;
  do fd = openSync(devNull, 'r+');
  while (fd <= LAST_STANDARD_FD);
  closeSync(fd);
}

function sample(passedMs: number): Sample {
  fillStandardDescriptors();
  return {
    ...board.read(),
    ...readTimes(),
    passedMs,
    rss: process.memoryUsage.rss(),
    activity: readActivity,
  };
}

/** Throws once the node has closed its end of the pipe, which the system does for it after any kind of death. */
function send(message: FromApp): void {
  writeNow(FD.fromGuard, message);
}

function watch(): void {
  let last = sample(0);
  const meter = new Meter(last, () => maxRss[0] || Infinity);
  parentPort?.postMessage('watching');
  for (let isIdle = false, at = performance.now(), heartbeatAt = at; ;) {
    const tickMs = isIdle ? IDLE_TICK_MS : Math.min(TICK_MS, Math.ceil(last.limitMs / 4) || TICK_MS);
    if (isIdle) board.doze(tickMs);
    else board.sleep(tickMs);
    const now = performance.now();
    // A late tick may mean that the whole process stood still, which is not the app's doing.
    const next = sample(Math.min(now - at, 2 * tickMs));
    const death = meter.judge(next);
    if (death) return send({ kind: 'lastWords', death, salvage: board.salvage() });
    // A process that grows is watched closely, even with no job.
    isIdle = !next.hasJob && next.steps === last.steps && next.rss <= last.rss;
    [last, at] = [next, now];
    if (now - heartbeatAt < HEARTBEAT_MS) continue;
    heartbeatAt = now;
    send({ kind: 'heartbeat' });
  }
}

try {
  // When memory runs out, Linux should end this process and not the node.
  writeFileSync('/proc/self/oom_score_adj', '1000');
} catch {
  // Other systems have no such setting.
}

try {
  watch();
} finally {
  endGroup(process.pid);
}
