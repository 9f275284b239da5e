import { PawlError } from '@pawl/protocol';
import { backoffMs } from './backoff';
import type { ProveOptions } from './options';
import type { Session } from './session';

/** Roots and posts come every second or so, and a longer pause would only add to the wait. */
const MAX_PAUSE_MS = 500;

/** Tries again for as long as the attempt fails with `not_yet`. After `timeoutMs`, that failure is thrown. */
export async function untilReady<T>(
  session: Session,
  { timeoutMs = Infinity, signal }: ProveOptions,
  attempt: () => Promise<T>,
): Promise<T> {
  if (!(timeoutMs >= 0)) throw new PawlError('invalid', 'timeoutMs must be a number from 0');
  const deadline = performance.now() + timeoutMs;
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      const leftMs = deadline - performance.now();
      if (!(error instanceof PawlError) || error.code !== 'not_yet' || leftMs <= 0) throw error;
      await session.requester.pause(error, Math.min(backoffMs(failures), MAX_PAUSE_MS, leftMs), signal);
    }
  }
}
