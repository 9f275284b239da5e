import * as Schema from '@effect/schema/Schema';
import type { WaitOptions } from '@pawl/node';
import {
  BODY_SCHEMAS,
  encodePlacement,
  frameCount,
  fromHex,
  MAX_TX_BYTES,
  PawlError,
  PLACEMENT_TYPE,
  resultsOf,
  toFrames,
} from '@pawl/protocol';
import type { Frames, Placement } from '@pawl/protocol';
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
  /** The answer waits while the mempool holds the one transaction. */
  readonly outlastsHold?: true;
}

export const submitHandlers = {
  submit(call, options) {
    // Read beyond the chain's own limit: a known id gets its index even if that has since been lowered.
    const limit = { bytes: MAX_TX_BYTES, refusal: `a transaction holds at most ${maxTxBytesOf(call)} bytes` };
    return submit(call, options, {
      read: async (room) => toFrames([await readBody(call.reply.raw, room, limit)]),
      outlastsHold: true,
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
  async findHeld(call) {
    const body = await call.json();
    if (!Schema.is(BODY_SCHEMAS.HeldRequest)(body))
      throw new PawlError(
        'invalid',
        'the body must be {"ids"}, a list of ids of 64 lowercase hex digits each',
      );
    return asWaiter(call, async () => ({
      results: resultsOf(await call.chain.findHeld(fromHex(body.ids.join('')))),
    }));
  },
} satisfies Partial<Handlers>;

async function submit<Answer>(
  call: Call,
  options: WaitOptions,
  { read, present, outlastsHold }: Exchange<Answer>,
): Promise<Answer | undefined> {
  if (!options.wait && !outlastsHold) return admit(call, read, (placement) => present(resultsOf(placement)));
  if (!options.wait) {
    const placement = await admit(call, read, (placed) => placed);
    return present(
      resultsOf(
        isHeld(placement) ? await asWaiter(call, () => call.chain.outlastHold(placement)) : placement,
      ),
    );
  }
  const waitingTxs = call.services.capacity.waitingTxs.open(call.chainName);
  async function readAndCount(room: Reservation): Promise<Frames> {
    const frames = await read(room);
    waitingTxs.grow(frameCount(frames));
    return frames;
  }
  try {
    return await asWaiter(call, async () => {
      const placement = await admit(call, readAndCount, (placed) => placed);
      return awaitResults(
        call,
        outlastsHold ? await call.chain.outlastHold(placement) : placement,
        options,
        present,
      );
    });
  } finally {
    waitingTxs.release();
  }
}

const isHeld = ({ errors }: Placement): boolean => errors.get(0)?.code === 'held';
