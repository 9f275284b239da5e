import * as Schema from '@effect/schema/Schema';
import type { Submitted, WaitOptions } from '@pawl/node';
import { encodePlacement, frameCount, MAX_REQUEST_BYTES, MAX_TX_BYTES, PawlError } from '@pawl/protocol';
import { ItemErrorSchema, PLACEMENT_TYPE, resultsOf, SubmitResultSchema, toFrames } from '@pawl/protocol';
import { TxStateSchema, type Frames, type ItemError, type Placement } from '@pawl/protocol';
import { admit } from '../admit';
import { readBody, type BodyLimit } from '../body';
import type { Hold } from '../budget';
import { bulkDecoder } from '../bulk-body';
import type { Call } from '../call';
import { waiting } from '../parameters';
import { BYTES, json, route, type Route } from '../route';
import { asWaiter, awaitResults } from '../waiting';

const Result = Schema.Union(
  SubmitResultSchema,
  Schema.extend(TxStateSchema, Schema.Struct({ duplicate: Schema.Boolean })),
);
const BulkRequest = Schema.Struct({
  txs: Schema.Array(Schema.String),
  encoding: Schema.optional(Schema.Literal('utf8', 'base64')),
});
const BulkAnswer = Schema.Struct({ results: Schema.Array(Schema.Union(Result, ItemErrorSchema)) });

const BULK_LIMIT = {
  bytes: MAX_REQUEST_BYTES,
  refusal: `a request holds at most ${MAX_REQUEST_BYTES} bytes`,
};

interface Upload {
  readonly limit: BodyLimit;
  decode(body: Uint8Array): Frames;
}

export const submitRoutes: Route[] = [
  route({
    name: 'submit',
    summary: 'Sequence one transaction. The same bytes always get the same index.',
    method: 'POST',
    path: '/v1/chains/{chain}/txs',
    access: 'submit',
    parameters: waiting,
    body: { '*/*': 'The transaction, whatever its content type.' },
    answer: json(Result),
    async handle(call, options) {
      const maxTxBytes = call.node.config.chains[call.chainName]?.maxTxBytes ?? MAX_TX_BYTES;
      // Read beyond the chain's own limit: a known id gets its index even if that has since been lowered.
      const limit = { bytes: MAX_TX_BYTES, refusal: `a transaction holds at most ${maxTxBytes} bytes` };
      const [result] = await submit(call, { limit, decode: (body) => toFrames([body]) }, options);
      if (result && 'error' in result) throw new PawlError(result.error.code, result.error.detail);
      return result;
    },
  }),

  route({
    name: 'submitMany',
    summary: 'Sequence many transactions. The new ones get consecutive indexes, and each has its own result.',
    method: 'POST',
    path: '/v1/chains/{chain}/txs/bulk',
    access: 'submit',
    parameters: waiting,
    body: { ...json(BulkRequest), [BYTES]: 'Frames: each a 4-byte big-endian length, then the bytes.' },
    answer: {
      ...json(BulkAnswer),
      [PLACEMENT_TYPE]: 'The results in columns, if accepted and there is no wait.',
    },
    async handle(call, options) {
      const { accept, 'content-type': contentType } = call.request.headers;
      const upload = { limit: BULK_LIMIT, decode: bulkDecoder(contentType) };
      if (options.wait || !accept?.includes(PLACEMENT_TYPE))
        return { results: await submit(call, upload, options) };
      call.reply.type(PLACEMENT_TYPE);
      return encodePlacement(await place(call, upload));
    },
  }),
];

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

function place(call: Call, { limit, decode }: Upload, waitingTxs?: Hold): Promise<Placement> {
  return admit(call, async (room) => {
    const frames = decode(await readBody(call.reply.raw, room, limit));
    waitingTxs?.grow(frameCount(frames));
    return frames;
  });
}
