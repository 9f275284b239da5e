import {
  BYTES_TYPE,
  JSON_TYPE,
  MAX_REQUEST_BYTES,
  MAX_REQUEST_TXS,
  NDJSON_TYPE,
  parseFrames,
  PawlError,
  toFrames,
} from '@pawl/protocol';
import type { Frames } from '@pawl/protocol';
import { asQueued } from '../backpressure/admit';
import type { Reservation } from '../backpressure/budget';
import { MAX_UNQUEUED_DECODE_BYTES } from '../backpressure/limits';
import { codingOf, maxTxBytesOf, readEncodedBody } from './body';
import { BodyBuffer } from './body-buffer';
import { bodiesOfJson } from './bulk-json';
import type { Call } from './call';
import { gunzip, isGzip } from './gzip';
import { linesOfNdjson } from './ndjson';
import { quoted } from './problem';

type Decoder = (body: Buffer, call: Call) => Promise<Frames>;

const LIMIT = { bytes: MAX_REQUEST_BYTES, refusal: `a request holds at most ${MAX_REQUEST_BYTES} bytes` };
const INFLATED_LIMIT = { ...LIMIT, refusal: `${LIMIT.refusal}, and this one inflates to more` };
/** Bytes that do not compress grow a little in gzip. */
const GZIP_LIMIT = { ...LIMIT, bytes: LIMIT.bytes + 64 * 1024 };
const STILL_COMPRESSED = 'the body is compressed; gzip it only once, and send Content-Encoding: gzip';

const DECODERS = new Map<string, Decoder>([
  [JSON_TYPE, framing((body, call) => bodiesOfJson(body, call.chain.turns))],
  [NDJSON_TYPE, framing((body, call) => linesOfNdjson(body, call.chain.turns, maxTxBytesOf(call)))],
  [BYTES_TYPE, async (body) => parseFrames(body, MAX_REQUEST_TXS)],
]);

/** How to read this bulk request. A wrong type or encoding is refused here, before any of the body is read. */
export function bulkReader(call: Call): (room: Reservation) => Promise<Frames> {
  const { headers } = call.request;
  const type = (headers['content-type'] ?? '').replace(/;.*/, '').trim().toLowerCase();
  const decode = DECODERS.get(type);
  if (!decode) {
    const types = `${JSON_TYPE}, ${NDJSON_TYPE} or ${BYTES_TYPE}`;
    throw new PawlError('invalid', `the Content-Type must be ${types}, not ${quoted(type)}`);
  }
  const coding = codingOf(headers);
  if (coding !== 'identity' && coding !== 'gzip')
    throw new PawlError('invalid', `the Content-Encoding must be gzip or absent, not ${quoted(coding)}`);

  return async (room) => {
    const sent = await readEncodedBody(call.reply.raw, room, coding === 'gzip' ? GZIP_LIMIT : LIMIT);
    const unpack = async (): Promise<Frames> => {
      const body =
        coding === 'gzip' ? await gunzip(sent, new BodyBuffer(room, INFLATED_LIMIT), call.chain.turns) : sent;
      if (isGzip(body)) throw new PawlError('invalid', STILL_COMPRESSED);
      return decode(body, call);
    };
    const isLight =
      coding === 'identity' && (type === BYTES_TYPE || sent.length <= MAX_UNQUEUED_DECODE_BYTES);
    return asQueued(call, isLight ? unpack : () => call.services.decodes.run(call.chainName, unpack));
  };
}

function framing(split: (body: Buffer, call: Call) => Promise<Uint8Array[]>): Decoder {
  return async (body, call) => {
    const bodies = await split(body, call);
    await call.chain.turns.take({ bytes: body.length });
    return toFrames(bodies);
  };
}
