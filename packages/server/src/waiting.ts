import type { Submitted, WaitOptions } from '@pawl/node';
import { DEFAULT_WAIT_MS, hasReached, PawlError } from '@pawl/protocol';
import type { ItemError, Placement, TxState } from '@pawl/protocol';
import type { Call } from './call';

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

/** Holds only the packed placement while it waits, and makes the results afterwards. */
export async function awaitResults(
  call: Call,
  placement: Placement,
  { wait = 'sequenced', timeoutMs = DEFAULT_WAIT_MS }: WaitOptions,
): Promise<(Submitted | ItemError)[]> {
  const { chain, signal } = call;
  const last = placement.indexes.reduce(
    (max, index, i) => (placement.errors.has(i) ? max : Math.max(max, index)),
    -1,
  );
  await chain.until(() => chain.progress()[wait] > last, { timeoutMs, signal });
  const read = (): Promise<(Submitted | ItemError)[]> =>
    chain.results(placement, { wait, timeoutMs: 0, signal });
  const results = await (placement.indexes.length > 1 ? call.services.reads.run(chain.name, read) : read());
  if (!results.every((result) => 'error' in result || hasReached(result as TxState, wait)))
    call.reply.code(202);
  return results;
}
