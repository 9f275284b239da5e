import { digest, fromLatin1, HASH_BYTES, hashCount, nodeCrypto, toLatin1, type Digest } from '@pawl/hash';
import { fromHex, toHex } from './encoding';

const nativeHash = nodeCrypto?.hash;

export const sha256Hex: (data: Uint8Array | string) => string = nativeHash
  ? (data) => nativeHash('sha256', data, 'hex')
  : (data) => digestToHex(digest(data));

export function sha256(data: Uint8Array | string): Uint8Array {
  return fromLatin1(digest(data));
}

export function digestToHex(value: Digest): string {
  return toHex(fromLatin1(value));
}

export function digestFromHex(hex: string): Digest {
  if (hex.length !== 2 * HASH_BYTES) throw new RangeError(`a hash has 64 hex digits, not ${hex.length}`);
  return toLatin1(fromHex(hex));
}

/** A view of each of many packed hashes. */
export function splitHashes(packed: Uint8Array): Uint8Array[] {
  return Array.from({ length: hashCount(packed) }, (_, i) =>
    packed.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES),
  );
}

/** One of many packed hashes, as hex. */
export function hashAt(packed: Uint8Array, position: number): string {
  return toHex(packed.subarray(position * HASH_BYTES, (position + 1) * HASH_BYTES));
}
