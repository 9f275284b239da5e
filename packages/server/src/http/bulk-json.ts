import type { Chain } from '@pawl/node';
import { MAX_REQUEST_TXS, parseBase64, PawlError, toUtf8 } from '@pawl/protocol';
import { decodeJsonText, parseJsonText } from './json';
import { quoted } from './problem';

type Encoding = 'utf8' | 'base64';

const SHAPE = '{"txs": [...], "encoding": "utf8" | "base64"}';
const LONE_SURROGATE = /\p{Surrogate}/u;
const ITEMS = {
  items: MAX_REQUEST_TXS + 2, // The object's two members count too.
  refusal: `a request holds at most ${MAX_REQUEST_TXS} transactions`,
};

export async function bodiesOfJson(body: Uint8Array, turns: Chain['turns']): Promise<Uint8Array[]> {
  const { txs, encoding } = fieldsOf(await parseInTurns(body, turns));
  const bodies: Uint8Array[] = [];
  const lengthOf = (tx: unknown): number => (typeof tx === 'string' ? tx.length : 0);
  for await (const { start, end } of turns.slices(txs.length, (at) => lengthOf(txs[at])))
    for (let position = start; position < end; position++)
      bodies.push(bytesOf(txs[position], position, encoding));
  return bodies;
}

/** Neither step can be cut, so each gets a turn. */
async function parseInTurns(body: Uint8Array, turns: Chain['turns']): Promise<unknown> {
  await turns.take({ bytes: body.length });
  const text = decodeJsonText(body);
  await turns.take({ bytes: body.length });
  return parseJsonText(text, ITEMS);
}

function fieldsOf(json: unknown): { txs: readonly unknown[]; encoding: Encoding } {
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
  return { txs, encoding };
}

function bytesOf(tx: unknown, position: number, encoding: Encoding): Uint8Array {
  if (typeof tx !== 'string') throw new PawlError('invalid', `txs[${position}] must be a string`);
  if (encoding === 'utf8') {
    if (!LONE_SURROGATE.test(tx)) return toUtf8(tx);
    throw new PawlError('invalid', `txs[${position}] holds a lone surrogate, which UTF-8 cannot encode`);
  }
  const bytes = parseBase64(tx);
  if (!bytes) throw new PawlError('invalid', `txs[${position}] is not standard base64 with padding`);
  return bytes;
}
