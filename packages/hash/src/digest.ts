import { nodeCrypto } from './platform';
import { portableSha256 } from './portable';

export const HASH_BYTES = 32;

/** A SHA-256 as a string with one character per byte: Node returns that three times as fast as a buffer. */
export type Digest = string;

const nativeHash = nodeCrypto?.hash;

/** A string is hashed as UTF-8. */
export const digest: (data: Uint8Array | string) => Digest = nativeHash
  ? (data) => nativeHash('sha256', data, 'binary')
  : (data) => toLatin1(portableSha256(data));

/** One character per byte. */
export function toLatin1(bytes: Uint8Array): string {
  let text = '';
  for (const byte of bytes) text += String.fromCharCode(byte);
  return text;
}

export function fromLatin1(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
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
