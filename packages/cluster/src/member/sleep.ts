import type { Clock } from '@pawl/runtime';

/** Resolves after `ms`, or as soon as the signal aborts. */
export function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = clock.setTimeout(wake, ms);
    signal.addEventListener('abort', wake);
    function wake(): void {
      clock.clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
  });
}
