import { setTimeout as sleep } from 'node:timers/promises';

/** Retries an assertion until it holds, and fails with its last error when time is up. */
export async function eventually<T>(
  attempt: () => T | Promise<T>,
  timeoutMs = 20_000,
  pauseMs = 10,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(pauseMs);
    }
  }
}
