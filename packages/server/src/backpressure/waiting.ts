import type { WaitOptions } from '@pawl/node';
import { DEFAULT_WAIT_MS, hasReached, PawlError, resultsOf } from '@pawl/protocol';
import type { Placement, TxState } from '@pawl/protocol';
import type { Call } from '../http/call';
import { hangUpSignal } from '../http/hang-up';
import type { Results } from '../http/results-json';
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
 * Holds only the packed placement while it waits, and makes the answer afterwards. If the results are too large to
 * hold at once, it answers the call itself, and gives nothing.
 */
export async function awaitResults<Answer>(
  call: Call,
  placement: Placement,
  { wait = 'sequenced', timeoutMs = DEFAULT_WAIT_MS }: WaitOptions,
  present: (results: Results) => Promise<Answer>,
): Promise<Answer | undefined> {
  const { chain, reply } = call;
  const signal = hangUpSignal(call.request.socket);
  const last = placement.indexes.reduce(
    (max, index, i) => (placement.errors.has(i) ? max : Math.max(max, index)),
    -1,
  );
  const reached = (): boolean => chain.progress()[wait] > last;
  await chain.until(reached, { timeoutMs, signal });
  const answer = await readResults(call, placement, (results) => {
    if (!results.every((result) => 'error' in result || hasReached(result as TxState, wait))) reply.code(202);
    return present(results);
  });
  if (answer !== null) return answer;
  if (!reached()) reply.code(202);
  await sendInPieces(call, resultsOf(placement));
  return undefined;
}
