import type { Submitted, WaitOptions } from '@pawl/node';
import { DEFAULT_WAIT_MS, hasReached, PawlError, resultsOf } from '@pawl/protocol';
import type { ItemError, Placement, TxState } from '@pawl/protocol';
import type { Call } from '../http/call';
import { readResults, sendInPieces } from './large-results';

/** Runs `wait` as one of `limits.waitingRequests`. The slot is taken first, so that a refusal changes nothing. */
export async function asWaiter<T>(call: Call, wait: () => Promise<T>): Promise<T> {
  const slot = call.services.capacity.waitingRequests.take(call.chainName, 1);
  try {
    const answer = await wait();
    if (call.node.failure) throw new PawlError('unavailable', call.node.failure.message);
    return answer;
  } finally {
    slot.release();
  }
}

/**
 * Holds only the packed placement while it waits, and makes the results afterwards. If they are too large to hold
 * at once, it answers the call itself, and gives none.
 */
export async function awaitResults(
  call: Call,
  placement: Placement,
  { wait = 'sequenced', timeoutMs = DEFAULT_WAIT_MS }: WaitOptions,
): Promise<(Submitted | ItemError)[]> {
  const { chain, signal, reply } = call;
  const last = placement.indexes.reduce(
    (max, index, i) => (placement.errors.has(i) ? max : Math.max(max, index)),
    -1,
  );
  const reached = (): boolean => chain.progress()[wait] > last;
  await chain.until(reached, { timeoutMs, signal });
  const results = await readResults(call, () => resultsOf(placement), placement.indexes.length);
  const done = results?.every((result) => 'error' in result || hasReached(result as TxState, wait));
  if (!(done ?? reached())) reply.code(202);
  if (!results) await sendInPieces(call, resultsOf(placement));
  return results ?? [];
}
