import { sha256Hex } from '@pawl/protocol';
import type { AppTx, WithPrepared } from '../define-app';
import { unpackPrepared, type Packed } from './prepared';

const decoder = new TextDecoder();

export function unsequencedTx(body: Uint8Array, id = sha256Hex(body)): Omit<AppTx, 'index'> {
  return {
    id,
    body,
    text: () => decoder.decode(body),
    json: <T>() => JSON.parse(decoder.decode(body)) as T,
  };
}

export function sequencedTx(
  index: number,
  id: string,
  body: Uint8Array,
  packed: Packed | undefined,
): AppTx & WithPrepared<unknown> {
  const { text, json } = unsequencedTx(body, id);
  return packed
    ? { index, id, body, text, json, prepared: unpackPrepared(packed) }
    : { index, id, body, text, json };
}
