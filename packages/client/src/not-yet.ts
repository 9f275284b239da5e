import { PawlError } from '@pawl/protocol';
import { backoffMs } from './backoff';
import type { Abortable, ProveOptions } from './options';
import type { Session } from './session';

/** Roots and posts come every second or so, and a longer pause would only add to the wait. */
const MAX_PAUSE_MS = 500;

/** How long a call of several steps may wait. */
export interface Patience extends Abortable {
  /** By `performance.now()`. */
  readonly deadline: number;
}

export function patienceOf({ timeoutMs = Infinity, signal }: ProveOptions): Patience {
  if (!(timeoutMs >= 0)) throw new PawlError('invalid', 'timeoutMs must be a number from 0');
  return { deadline: performance.now() + timeoutMs, signal };
}

/** Tries again for as long as the attempt fails with `not_yet`. After the deadline, that failure is thrown. */
export async function untilReady<T>(
  session: Session,
  { deadline, signal }: Patience,
  attempt: () => Promise<T>,
): Promise<T> {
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
