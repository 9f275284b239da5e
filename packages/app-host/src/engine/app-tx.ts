import { sha256Hex } from '@pawl/protocol';
import type { AppTx } from '../define-app';

const decoder = new TextDecoder();

export function unsequencedTx(body: Uint8Array): Omit<AppTx, 'index'> {
  return {
    id: sha256Hex(body),
    body,
    text: () => decoder.decode(body),
    json: <T>() => JSON.parse(decoder.decode(body)) as T,
  };
}
