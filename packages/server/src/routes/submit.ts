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
import type { Frames, Placement, SubmitResult } from '@pawl/protocol';
import { admit } from '../backpressure/admit';
import type { Reservation } from '../backpressure/budget';
import { asWaiter, awaitResults } from '../backpressure/waiting';
import { maxTxBytesOf, readBody } from '../http/body';
import { bulkReader } from '../http/bulk-body';
import type { Call } from '../http/call';
import { joinResults, type Results } from '../http/results-json';
import type { Handlers } from '../http/route';

export const submitHandlers = {
  async submit(call, options) {
    // Read beyond the chain's own limit: a known id gets its index even if that has since been lowered.
    const limit = { bytes: MAX_TX_BYTES, refusal: `a transaction holds at most ${maxTxBytesOf(call)} bytes` };
    const read = async (room: Reservation): Promise<Frames> =>
      toFrames([await readBody(call.reply.raw, room, limit)]);
    const answer = async (placement: Placement): Promise<SubmitResult | undefined> =>
      options.wait ? awaitResults(call, placement, options, onlyResult) : onlyResult(resultsOf(placement));
    const asAsked = <T>(work: () => Promise<T>): Promise<T> =>
      options.wait ? waiting(call, (txs) => (txs.grow(1), work())) : work();

    const first = await asAsked(async () => {
      const placement = await admit(call, read, (placed) => placed);
      return placement.errors.get(0)?.code === 'held'
        ? { held: placement }
        : { answer: await answer(placement) };
    });
    if (!first.held) return first.answer;
    const slot = call.services.capacity.heldRequests.take(call.chainName, 1);
    const placement = await call.chain.outlastHold(first.held, call.signal).finally(slot.release);
    return asAsked(() => answer(placement));
  },
  async submitMany(call, options) {
    const read = bulkReader(call);
    if (options.wait || !call.request.headers.accept?.includes(PLACEMENT_TYPE))
      return submitBulk(call, options, read);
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
    const place = call.services.capacity.queuedReads.take(call.chainName, 1);
    return {
      results: resultsOf(await call.chain.findHeld(fromHex(body.ids.join(''))).finally(place.release)),
    };
  },
} satisfies Partial<Handlers>;

async function onlyResult([result]: Results): Promise<SubmitResult | undefined> {
  if (result && 'error' in result) throw new PawlError(result.error.code, result.error.detail);
  return result;
}

async function submitBulk(
  call: Call,
  options: WaitOptions,
  read: (room: Reservation) => Promise<Frames>,
): Promise<string | undefined> {
  const present = async (results: Results): Promise<string> =>
    `{"results":[${await joinResults(results, call.chain.turns)}]}`;
  if (!options.wait) return admit(call, read, (placement) => present(resultsOf(placement)));
  return waiting(call, async (txs) => {
    async function readAndCount(room: Reservation): Promise<Frames> {
      const frames = await read(room);
      txs.grow(frameCount(frames));
      return frames;
    }
    const placement = await admit(call, readAndCount, (placed) => placed);
    return awaitResults(call, placement, options, present);
  });
}

/** Runs `work` as a waiting request, which counts its transactions into `txs`. */
function waiting<T>(call: Call, work: (txs: Reservation) => Promise<T>): Promise<T> {
  const txs = call.services.capacity.waitingTxs.open(call.chainName);
  return asWaiter(call, () => work(txs)).finally(() => txs.release());
}
