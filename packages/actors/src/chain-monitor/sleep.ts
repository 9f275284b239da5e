import type { Clock } from '@pawl/runtime';

export type Timers = Pick<Clock, 'monotonic' | 'setTimeout' | 'clearTimeout'>;

/** Rejects as soon as the signal aborts, and then leaves no timer behind. */
export function sleep(clock: Timers, ms: number, signal: AbortSignal): Promise<void> {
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
