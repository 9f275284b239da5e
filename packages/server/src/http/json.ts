import { PawlError, printable } from '@pawl/protocol';
import { MAX_JSON_DEPTH } from '../backpressure/limits';

/** It drops a leading BOM. */
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface ItemLimit {
  readonly items: number;
  readonly refusal: string;
}

export function parseJson(bytes: Uint8Array, limit: ItemLimit): unknown {
  return parseJsonText(decodeJsonText(bytes), limit);
}

export function decodeJsonText(bytes: Uint8Array): string {
  if (bytes.length === 0) throw new PawlError('invalid', 'the body is empty, and must be JSON');
  try {
    return utf8.decode(bytes);
  } catch {
    throw new PawlError('invalid', 'the body is not valid UTF-8');
  }
}

export function parseJsonText(text: string, limit: ItemLimit): unknown {
  requireModestShape(text, limit);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new PawlError('invalid', `the body is not valid JSON: ${printable((error as Error).message)}`);
  }
}

/** Before parsing, because `JSON.parse` turns 16 MiB of brackets into hundreds of MiB of arrays. */
function requireModestShape(text: string, limit: ItemLimit): void {
  let depth = 0;
  let items = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at);
    else if (char === ']' || char === '}') depth--;
    else if (char === ',' || char === '[' || char === '{') {
      if (char !== ',' && ++depth > MAX_JSON_DEPTH)
        throw new PawlError('invalid', `the JSON is nested more than ${MAX_JSON_DEPTH} deep`);
      if (++items > limit.items) throw new PawlError('too_large', limit.refusal);
    }
  }
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
