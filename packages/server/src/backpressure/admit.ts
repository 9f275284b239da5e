import { TX_OVERHEAD_BYTES } from '@pawl/node';
import { frameCount, PawlError, type Frames, type Placement } from '@pawl/protocol';
import type { Call } from '../http/call';
import type { Reservation } from './budget';

/** Handling a request takes about as long as hashing this many transactions. */
const REQUEST_ITEMS = 32;

/**
 * Sequences one request, and gives what `answer` makes of its placement. It holds room from before `read` until
 * the answer is made, even if the caller hangs up. `answer` starts in a turn of the chain.
 */
export async function admit<Answer>(
  call: Call,
  read: (room: Reservation) => Frames | Promise<Frames>,
  answer: (placement: Placement) => Answer | Promise<Answer>,
): Promise<Answer> {
  const { capacity, metrics } = call.services;
  const room = capacity.admittedBytes.open(call.chainName);
  try {
    const frames = await read(room);
    const { chain } = call;
    const count = frameCount(frames);
    room.charge(count * TX_OVERHEAD_BYTES);
    await asQueued(call, () =>
      chain.turns.take({ items: REQUEST_ITEMS + count, bytes: frames.bytes.length }),
    );
    const placement = await chain.place(frames);
    await chain.turns.take({ items: count });
    metrics.countPlacement(call.chainName, placement);
    refuseIfAllMustWait(placement);
    return await answer(placement);
  } finally {
    room.release();
  }
}

/** Runs `wait` as one of the queued submits. A tiny request takes next to no room, so their number is limited too. */
export async function asQueued<T>(call: Call, wait: () => Promise<T>): Promise<T> {
  const place = call.services.capacity.queuedSubmits.take(call.chainName, 1);
  try {
    return await wait();
  } finally {
    place.release();
  }
}

/** Such a request gets a status that tells any client or proxy to try again later. */
function refuseIfAllMustWait({ errors, indexes }: Placement): void {
  const first = errors.get(0);
  if (!first || errors.size < indexes.length || !['paused', 'overloaded', 'unavailable'].includes(first.code))
    return;
  if ([...errors.values()].every(({ code }) => code === first.code))
    throw new PawlError(first.code, first.detail);
}
