import { TX_OVERHEAD_BYTES } from '@pawl/node';
import { frameCount, PawlError, type Frames, type Placement } from '@pawl/protocol';
import type { Call } from '../http/call';
import type { Reservation } from './budget';

/** Sequences one request. It holds room from before `read` until it is durable, even if the caller hangs up. */
export async function admit(
  call: Call,
  read: (room: Reservation) => Frames | Promise<Frames>,
): Promise<Placement> {
  const { capacity, metrics } = call.services;
  const room = capacity.admittedBytes.open(call.chainName);
  try {
    const frames = await read(room);
    room.charge(frameCount(frames) * TX_OVERHEAD_BYTES);
    const placement = await call.chain.place(frames);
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
