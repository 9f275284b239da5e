import { HASH_BYTES, hashChain, hashCount, hashEach } from '@pawl/hash';
import { hashAt, sha256Hex } from './digest';
import { fromHex, toHex } from './encoding';
import { FRAME_HEADER_BYTES, frameCount, type Frames } from './frames';

export const ZERO_HASH = '0'.repeat(2 * HASH_BYTES);

export function txId(body: Uint8Array | string): string {
  return sha256Hex(body);
}

/** The id of each body, packed. */
export function hashFrames(frames: Frames): Uint8Array {
  return hashEach({
    bytes: frames.bytes,
    starts: frames.starts,
    count: frameCount(frames),
    skip: FRAME_HEADER_BYTES,
  });
}

/** The chain hash after the last of these ids. */
export function extendChainHash(previous: string, packedIds: Uint8Array): string {
  const count = hashCount(packedIds);
  return count === 0 ? previous : hashAt(linksAfter(previous, packedIds), count - 1);
}

/** The chain hash after each of these ids. */
export function chainHashes(previous: string, packedIds: Uint8Array): string[] {
  const hex = toHex(linksAfter(previous, packedIds));
  return Array.from({ length: hashCount(packedIds) }, (_, i) =>
    hex.slice(2 * HASH_BYTES * i, 2 * HASH_BYTES * (i + 1)),
  );
}

function linksAfter(previous: string, packedIds: Uint8Array): Uint8Array {
  if (previous.length !== 2 * HASH_BYTES)
    throw new RangeError(`a hash has 64 hex digits, not ${previous.length}`);
  return hashChain(fromHex(previous), packedIds);
}
