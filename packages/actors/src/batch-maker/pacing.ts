import type { Core } from '../core';
import type { SigningPorts } from './sign';

/** One wait for the disk can let in many batches' worth, so a backlog is signed this many at a time. */
const FULL_BATCHES_PER_WAIT = 256;

/** A batch waits for the commits before it, so that signing cannot outrun the disk. In a backlog, most only yield. */
export function pacing({ log, clock }: Core): SigningPorts['pace'] {
  return (number, isFull) =>
    isFull && number % FULL_BATCHES_PER_WAIT !== 0
      ? new Promise((resolve) => (clock.defer ?? queueMicrotask)(resolve))
      : log.journal.settled();
}
