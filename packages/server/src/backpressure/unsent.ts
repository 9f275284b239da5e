// The room for answers that clients have yet to read. An answer's size is known only once it is made, so room is
// asked for first and charged afterwards, within one turn of a read queue.
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PawlError } from '@pawl/protocol';
import type { Call } from '../http/call';
import { onGone } from '../http/hang-up';
import { LARGE_ANSWER_BYTES, STALLED_ANSWER_MS } from './limits';
import type { ReadQueue } from './read-queue';

const ROOM_POLL_MS = { first: 50, last: 1000 };

/** The refusal for one more large answer of this call's chain, or null if there is room. */
export function lackOfRoom({ services, chainName }: Call): PawlError | null {
  try {
    services.capacity.unsentBytes.take(chainName, LARGE_ANSWER_BYTES).release();
    return null;
  } catch (error) {
    return error as PawlError;
  }
}

/** Runs `read` in the first turn that has room. For the answer to a submit, which is past refusing. */
export async function whenRoom<T>(call: Call, queue: ReadQueue, read: () => Promise<T>): Promise<T> {
  const { signal, chainName } = call;
  for (let pauseMs = ROOM_POLL_MS.first; ; pauseMs = Math.min(2 * pauseMs, ROOM_POLL_MS.last)) {
    const done = await queue.run(chainName, async () => {
      signal.throwIfAborted();
      return lackOfRoom(call) ? null : { value: await read() };
    });
    if (done) return done.value;
    await sleep(pauseMs, undefined, { signal });
  }
}

export function countUntilTaken({ services, reply, chainName }: Call, bytes: number): void {
  const hold = services.capacity.unsentBytes.open(chainName);
  hold.charge(bytes);
  const stopWatching = closeIfStalled(reply.raw);
  onGone(reply.raw, () => (stopWatching(), hold.release()));
}

/** Closes the connection of a client that takes nothing of this answer. Returns the function that stops watching. */
export function closeIfStalled(response: ServerResponse): () => void {
  const close = (): void => void response.req.socket.destroy();
  response.setTimeout(STALLED_ANSWER_MS, close);
  // A pipelined answer has no socket to time until those before it end, and a stream never does.
  const inLine = setTimeout(() => response.socket ?? close(), STALLED_ANSWER_MS);
  return () => {
    clearTimeout(inLine);
    response.off('timeout', close).socket?.setTimeout(0);
  };
}
