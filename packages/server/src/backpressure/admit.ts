import { TX_OVERHEAD_BYTES } from '@pawl/node';
import { frameCount, PawlError, type Frames, type Placement } from '@pawl/protocol';
import type { Call } from '../http/call';
import type { Reservation } from './budget';

/** Handling a request takes about as long as hashing this many transactions. */
const REQUEST_ITEMS = 32;

/**
 * Sequences one request. It holds room from before `read` until it is durable, even if the caller hangs up.
 * It resolves in a turn of the chain, so the caller may encode the placement at once.
 */
export async function admit(
  call: Call,
  read: (room: Reservation) => Frames | Promise<Frames>,
): Promise<Placement> {
  const { capacity, metrics } = call.services;
  const room = capacity.admittedBytes.open(call.chainName);
  try {
    const frames = await read(room);
    const { chain } = call;
    const count = frameCount(frames);
    room.charge(count * TX_OVERHEAD_BYTES);
    await chain.turns.take({ items: REQUEST_ITEMS + count, bytes: frames.bytes.length });
    const placement = await chain.place(frames);
    await chain.turns.take({ items: count });
    metrics.countPlacement(call.chainName, placement);
    refuseIfAllPaused(placement);
    return placement;
  } finally {
    room.release();
  }
}

function refuseIfAllPaused({ errors, indexes }: Placement): void {
  const first = errors.get(0);
  if (first && errors.size === indexes.length && [...errors.values()].every(({ code }) => code === 'paused'))
    throw new PawlError('paused', first.detail);
}
