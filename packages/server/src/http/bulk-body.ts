import type { Chain } from '@pawl/node';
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
import type { Reservation } from '../backpressure/budget';
import { MAX_UNQUEUED_DECODE_BYTES } from '../backpressure/limits';
import { codingOf, readEncodedBody } from './body';
import { BodyBuffer } from './body-buffer';
import { bodiesOfJson } from './bulk-json';
import type { Call } from './call';
import { gunzip, isGzip } from './gzip';
import { linesOfNdjson } from './ndjson';
import { quoted } from './problem';

type Decoder = (body: Buffer, turns: Chain['turns']) => Promise<Frames>;

const LIMIT = { bytes: MAX_REQUEST_BYTES, refusal: `a request holds at most ${MAX_REQUEST_BYTES} bytes` };
const INFLATED_LIMIT = { ...LIMIT, refusal: `${LIMIT.refusal}, and this one inflates to more` };
/** Bytes that do not compress grow a little in gzip. */
const GZIP_LIMIT = { ...LIMIT, bytes: LIMIT.bytes + 64 * 1024 };

const DECODERS = new Map<string, Decoder>([
  [JSON_TYPE, framing(bodiesOfJson)],
  [NDJSON_TYPE, framing(linesOfNdjson)],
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
    const { turns } = call.chain;
    const sent = await readEncodedBody(call.reply.raw, room, coding === 'gzip' ? GZIP_LIMIT : LIMIT);
    async function unpack(): Promise<Frames> {
      const body = coding === 'gzip' ? await gunzip(sent, new BodyBuffer(room, INFLATED_LIMIT), turns) : sent;
      if (isGzip(body))
        throw new PawlError(
          'invalid',
          'the body is compressed; send it once gzipped, with Content-Encoding: gzip',
        );
      return (decode as Decoder)(body, turns);
    }
    const isLight =
      coding === 'identity' && (type === BYTES_TYPE || sent.length <= MAX_UNQUEUED_DECODE_BYTES);
    return isLight ? unpack() : call.services.decodes.run(call.chainName, unpack);
  };
}

function framing(split: (body: Buffer, turns: Chain['turns']) => Promise<Uint8Array[]>): Decoder {
  return async (body, turns) => {
    const bodies = await split(body, turns);
    await turns.take({ bytes: body.length });
    return toFrames(bodies);
  };
}
