import { PawlError, type ErrorCode } from '@pawl/protocol';

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;

export function isPassing(code: ErrorCode): boolean {
  return code === 'unavailable' || code === 'overloaded' || code === 'paused';
}

export function isRetriable(error: unknown): error is PawlError {
  return error instanceof PawlError && isPassing(error.code);
}

/** Jittered, so that clients that failed together do not come back together. */
export function backoffMs(failures: number): number {
  return Math.round(Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (failures - 1)) * (0.5 + Math.random() / 2));
}

export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
  signal?.throwIfAborted();
}

export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
