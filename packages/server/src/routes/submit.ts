import type { WaitOptions } from '@pawl/node';
import {
  encodePlacement,
  frameCount,
  MAX_TX_BYTES,
  PawlError,
  PLACEMENT_TYPE,
  resultsOf,
  toFrames,
} from '@pawl/protocol';
import type { Frames } from '@pawl/protocol';
import { admit } from '../backpressure/admit';
import type { Reservation } from '../backpressure/budget';
import { asWaiter, awaitResults } from '../backpressure/waiting';
import { maxTxBytesOf, readBody } from '../http/body';
import { bulkReader } from '../http/bulk-body';
import type { Call } from '../http/call';
import { joinResults, type Results } from '../http/results-json';
import type { Handlers } from '../http/route';

/** How a route gets its transactions, and what it makes of their results. */
interface Exchange<Answer> {
  read(room: Reservation): Promise<Frames>;
  present(results: Results): Promise<Answer>;
}

export const submitHandlers = {
  submit(call, options) {
    // Read beyond the chain's own limit: a known id gets its index even if that has since been lowered.
    const limit = { bytes: MAX_TX_BYTES, refusal: `a transaction holds at most ${maxTxBytesOf(call)} bytes` };
    return submit(call, options, {
      read: async (room) => toFrames([await readBody(call.reply.raw, room, limit)]),
      async present([result]) {
        if (result && 'error' in result) throw new PawlError(result.error.code, result.error.detail);
        return result;
      },
    });
  },
  async submitMany(call, options) {
    const read = bulkReader(call);
    if (options.wait || !call.request.headers.accept?.includes(PLACEMENT_TYPE))
      return submit(call, options, {
        read,
        present: async (results) => `{"results":[${await joinResults(results, call.chain.turns)}]}`,
      });
    call.reply.type(PLACEMENT_TYPE);
    return admit(call, read, encodePlacement);
  },
} satisfies Partial<Handlers>;

async function submit<Answer>(
  call: Call,
  options: WaitOptions,
  { read, present }: Exchange<Answer>,
): Promise<Answer | undefined> {
  if (!options.wait) return admit(call, read, (placement) => present(resultsOf(placement)));
  const waitingTxs = call.services.capacity.waitingTxs.open(call.chainName);
  async function readAndCount(room: Reservation): Promise<Frames> {
    const frames = await read(room);
    waitingTxs.grow(frameCount(frames));
    return frames;
  }
  try {
    return await asWaiter(call, async () => {
      const placement = await admit(call, readAndCount, (placed) => placed);
      return awaitResults(call, placement, options, present);
    });
  } finally {
    waitingTxs.release();
  }
}
