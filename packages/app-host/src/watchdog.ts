import type { Worker } from 'node:worker_threads';
import { MAX_CALL_GROWTH_BYTES } from './limits';
import type { Scoreboard } from './scoreboard';

const MAX_TICK_MS = 20;
/** Extra time for a worker to pick up a job. One that does not is spinning in something an old call left behind. */
const PICK_UP_MS = 2000;

export interface Watched {
  readonly worker: Worker;
  readonly board: Scoreboard;
  waitsForStorage(): boolean;
}

/** Freezes the scoreboard and barks when one call takes too much time or memory. Returns how to stop watching. */
export function watch(
  watched: Watched,
  timeoutMs: number,
  bark: (excess: 'time' | 'memory') => void,
): () => void {
  const { worker, board } = watched;
  const tickMs = Math.min(MAX_TICK_MS, Math.ceil(timeoutMs / 4));
  let call = { bytes: 0, running: false, spentMs: 0, rss: process.memoryUsage.rss() };
  let last = { at: performance.now(), activeMs: worker.performance.eventLoopUtilization().active };

  const timer = setInterval(() => {
    const now = { at: performance.now(), activeMs: worker.performance.eventLoopUtilization().active };
    const passedMs = watched.waitsForStorage() ? now.activeMs - last.activeMs : now.at - last.at;
    last = now;
    const { bytes, running } = board;
    const rss = process.memoryUsage.rss();
    if (bytes !== call.bytes || running !== call.running) {
      call = { bytes, running, spentMs: 0, rss };
      return;
    }
    // A late tick may mean that the whole process stood still, which is not the app's doing.
    call.spentMs += Math.min(passedMs, 2 * tickMs);
    const tooLong = call.spentMs >= timeoutMs + (running ? 0 : PICK_UP_MS);
    const tooLarge = rss - call.rss > MAX_CALL_GROWTH_BYTES;
    if ((tooLong || tooLarge) && board.freezeAt(bytes)) bark(tooLarge ? 'memory' : 'time');
  }, tickMs);
  return () => clearInterval(timer);
}
