import type { Submitted, WaitOptions } from '@pawl/node';
import {
  encodePlacement,
  frameCount,
  MAX_REQUEST_BYTES,
  MAX_TX_BYTES,
  PawlError,
  PLACEMENT_TYPE,
  resultsOf,
  toFrames,
} from '@pawl/protocol';
import type { Frames, ItemError, Placement } from '@pawl/protocol';
import { admit } from '../backpressure/admit';
import type { Reservation } from '../backpressure/budget';
import { asWaiter, awaitResults } from '../backpressure/waiting';
import { readBody, type BodyLimit } from '../http/body';
import { bulkDecoder } from '../http/bulk-body';
import type { Call } from '../http/call';
import type { Handlers } from '../http/route';

const BULK_LIMIT = {
  bytes: MAX_REQUEST_BYTES,
  refusal: `a request holds at most ${MAX_REQUEST_BYTES} bytes`,
};

interface Upload {
  readonly limit: BodyLimit;
  decode(body: Uint8Array): Frames;
}

export const submitHandlers = {
  async submit(call, options) {
    const maxTxBytes = call.node.config.chains[call.chainName]?.maxTxBytes ?? MAX_TX_BYTES;
    // Read beyond the chain's own limit: a known id gets its index even if that has since been lowered.
    const limit = { bytes: MAX_TX_BYTES, refusal: `a transaction holds at most ${maxTxBytes} bytes` };
    const [result] = await submit(call, { limit, decode: (body) => toFrames([body]) }, options);
    if (result && 'error' in result) throw new PawlError(result.error.code, result.error.detail);
    return result;
  },
  async submitMany(call, options) {
    const { accept, 'content-type': contentType } = call.request.headers;
    const upload = { limit: BULK_LIMIT, decode: bulkDecoder(contentType) };
    if (options.wait || !accept?.includes(PLACEMENT_TYPE))
      return { results: await submit(call, upload, options) };
    call.reply.type(PLACEMENT_TYPE);
    return encodePlacement(await place(call, upload));
  },
} satisfies Partial<Handlers>;

async function submit(call: Call, upload: Upload, options: WaitOptions): Promise<(Submitted | ItemError)[]> {
  if (!options.wait) return resultsOf(await place(call, upload));
  const waitingTxs = call.services.capacity.waitingTxs.open(call.chainName);
  try {
    return await asWaiter(call, async () =>
      awaitResults(call, await place(call, upload, waitingTxs), options),
    );
  } finally {
    waitingTxs.release();
  }
}

function place(call: Call, { limit, decode }: Upload, waitingTxs?: Reservation): Promise<Placement> {
  return admit(call, async (room) => {
    const frames = decode(await readBody(call.reply.raw, room, limit));
    waitingTxs?.grow(frameCount(frames));
    return frames;
  });
}
