import type { Clock } from '@pawl/runtime';

export type Timers = Pick<Clock, 'monotonic' | 'setTimeout' | 'clearTimeout'>;

/** Rejects as soon as the signal aborts, and then leaves no timer behind. */
export function sleep(clock: Timers, ms: number, shared: AbortSignal): Promise<void> {
  // Many calls pause at once, and Node warns of more than ten listeners on one signal.
  const signal = AbortSignal.any([shared]);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const timer = clock.setTimeout(() => {
      signal.removeEventListener('abort', abort);
      resolve();
    }, ms);
    function abort(): void {
      clock.clearTimeout(timer);
      reject(signal.reason as Error);
    }
    signal.addEventListener('abort', abort, { once: true });
  });
}
