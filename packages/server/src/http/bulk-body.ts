import {
  BYTES_TYPE,
  JSON_TYPE,
  MAX_REQUEST_TXS,
  parseBase64,
  parseFrames,
  PawlError,
  toFrames,
  toUtf8,
} from '@pawl/protocol';
import type { Frames } from '@pawl/protocol';
import { parseJson } from './json';
import { quoted } from './problem';

const SHAPE = '{"txs": [...], "encoding": "utf8" | "base64"}';
const LONE_SURROGATE = /\p{Surrogate}/u;
const ITEMS = {
  items: MAX_REQUEST_TXS + 2, // The object's two members count too.
  refusal: `a request holds at most ${MAX_REQUEST_TXS} transactions`,
};

/** The decoder for a bulk request. It is chosen first, so that a wrong type is refused before its body is read. */
export function bulkDecoder(contentType = ''): (body: Uint8Array) => Frames {
  const type = contentType.replace(/;.*/, '').trim().toLowerCase();
  if (type === BYTES_TYPE) return (body) => parseFrames(body, MAX_REQUEST_TXS);
  if (type === JSON_TYPE) return (body) => framesOfJson(parseJson(body, ITEMS));
  throw new PawlError(
    'invalid',
    `the Content-Type must be ${JSON_TYPE} or ${BYTES_TYPE}, not ${quoted(type)}`,
  );
}

function framesOfJson(json: unknown): Frames {
  if (typeof json !== 'object' || json === null || Array.isArray(json))
    throw new PawlError('invalid', `the body must be ${SHAPE}`);
  const { txs, encoding = 'utf8', ...rest } = json as Record<string, unknown>;
  const [stray] = Object.keys(rest);
  // A misspelt "encoding" would give the wrong bytes a permanent place.
  if (stray !== undefined)
    throw new PawlError('invalid', `${quoted(stray)} is not a field; the body must be ${SHAPE}`);
  if (!Array.isArray(txs)) throw new PawlError('invalid', '"txs" must be an array of strings');
  if (encoding !== 'utf8' && encoding !== 'base64')
    throw new PawlError('invalid', '"encoding" must be "utf8" or "base64"');
  return toFrames(txs.map((tx: unknown, position) => bytesOf(tx, position, encoding)));
}

function bytesOf(tx: unknown, position: number, encoding: 'utf8' | 'base64'): Uint8Array {
  if (typeof tx !== 'string') throw new PawlError('invalid', `txs[${position}] must be a string`);
  if (encoding === 'utf8') {
    if (!LONE_SURROGATE.test(tx)) return toUtf8(tx);
    throw new PawlError('invalid', `txs[${position}] holds a lone surrogate, which UTF-8 cannot encode`);
  }
  const bytes = parseBase64(tx);
  if (!bytes) throw new PawlError('invalid', `txs[${position}] is not standard base64 with padding`);
  return bytes;
}
