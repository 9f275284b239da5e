import { sha256 as portableSha256 } from '@noble/hashes/sha2';
import { fromHex, fromLatin1, toHex, toLatin1, toUtf8 } from './encoding';
import { nodeCrypto } from './platform';

export const HASH_BYTES = 32;

/** A SHA-256 as a string with one character per byte: Node returns that three times as fast as a buffer. */
export type Digest = string;

const nativeHash = nodeCrypto?.hash;

/** A string is hashed as UTF-8. */
export const digest: (data: Uint8Array | string) => Digest = nativeHash
  ? (data) => nativeHash('sha256', data, 'binary')
  : (data) => toLatin1(portableSha256(typeof data === 'string' ? toUtf8(data) : data));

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

export function writeDigest(value: Digest, target: Uint8Array, at: number): void {
  for (let i = 0; i < HASH_BYTES; i++) target[at + i] = value.charCodeAt(i);
}

/** A loop, because `set` would need a new view for each hash. */
export function copyHash(source: Uint8Array, from: number, target: Uint8Array, at: number): void {
  for (let i = 0; i < HASH_BYTES; i++) target[at + i] = source[from + i] as number;
}

/** How many hashes are packed in these bytes. */
export function hashCount(packed: Uint8Array): number {
  if (packed.length % HASH_BYTES !== 0)
    throw new RangeError(`${packed.length} bytes are not a whole number of hashes`);
  return packed.length / HASH_BYTES;
}

/** One of many packed hashes, as hex. */
export function hashAt(packed: Uint8Array, position: number): string {
  return toHex(packed.subarray(position * HASH_BYTES, (position + 1) * HASH_BYTES));
}
