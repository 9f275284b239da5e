import { copyHash, digest, digestFromHex, digestToHex, HASH_BYTES, hashCount } from './digest';
import { sha256Hex, writeDigest } from './digest';
import { frameBody, frameCount, type Frames } from './frames';

export const ZERO_HASH = '0'.repeat(2 * HASH_BYTES);

/** The previous chain hash, then an id. */
const link = new Uint8Array(2 * HASH_BYTES);

export function txId(body: Uint8Array | string): string {
  return sha256Hex(body);
}

/** The id of each body, packed. */
export function hashFrames(frames: Frames): Uint8Array {
  const count = frameCount(frames);
  const ids = new Uint8Array(count * HASH_BYTES);
  for (let i = 0; i < count; i++) writeDigest(digest(frameBody(frames, i)), ids, i * HASH_BYTES);
  return ids;
}

/** The chain hash after the last of these ids. */
export function extendChainHash(previous: string, packedIds: Uint8Array): string {
  let current = digestFromHex(previous);
  for (let i = 0, count = hashCount(packedIds); i < count; i++) {
    writeDigest(current, link, 0);
    copyHash(packedIds, i * HASH_BYTES, link, HASH_BYTES);
    current = digest(link);
  }
  return digestToHex(current);
}

/** The chain hash after each of these ids. */
export function chainHashes(previous: string, packedIds: Uint8Array): string[] {
  const hashes: string[] = [];
  writeDigest(digestFromHex(previous), link, 0);
  for (let i = 0, count = hashCount(packedIds); i < count; i++) {
    copyHash(packedIds, i * HASH_BYTES, link, HASH_BYTES);
    const hex = sha256Hex(link);
    hashes.push(hex);
    for (let j = 0; j < HASH_BYTES; j++)
      link[j] = (nibble(hex.charCodeAt(2 * j)) << 4) | nibble(hex.charCodeAt(2 * j + 1));
  }
  return hashes;
}

/** The value of a lowercase hex digit: letters have bit 6 set, and `a` ends in 1. */
function nibble(charCode: number): number {
  return (charCode & 0xf) + 9 * (charCode >> 6);
}
