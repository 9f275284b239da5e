// A chain's second log. Entry n is the hash of block n, followed by the state root after that block if there is one.
import { HASH_BYTES } from '@pawl/hash';
import { hashAt } from './digest';
import { fromHex } from './encoding';
import { mustHold } from './errors';
import { keyIdOf, type Verifier } from './keys';

export interface BlockLogEntry {
  readonly blockHash: string;
  readonly stateRoot: string | null;
}

export const blockLogOrigin = (chainOrigin: string): string => `${chainOrigin}/blocks`;

/** The chain's own key, under the block log's name. */
export function blockLogKey(chainKey: Verifier): Verifier {
  const origin = blockLogOrigin(chainKey.origin);
  return { ...chainKey, origin, keyId: keyIdOf(origin, chainKey.publicKey) };
}

export function encodeBlockLogEntry({ blockHash, stateRoot }: BlockLogEntry): Uint8Array {
  return fromHex(blockHash + (stateRoot ?? ''));
}

export function decodeBlockLogEntry(bytes: Uint8Array): BlockLogEntry {
  const hasRoot = bytes.length === 2 * HASH_BYTES;
  mustHold(hasRoot || bytes.length === HASH_BYTES, `an entry of the block log has ${bytes.length} bytes`);
  return { blockHash: hashAt(bytes, 0), stateRoot: hasRoot ? hashAt(bytes, 1) : null };
}
