// The hashes of RFC 6962, section 2.1. Sizes may pass 2^32, so this folder divides where others shift.
import { concatBytes } from '@noble/hashes/utils';
import { digest, HASH_BYTES, hashRows, writeDigest, type Digest } from '@pawl/hash';
import { digestToHex } from '../digest';
import { toHex } from '../encoding';

const parent = new Uint8Array(1 + 2 * HASH_BYTES).fill(1, 0, 1);

export const EMPTY_ROOT = digestToHex(digest(''));

export function parentDigest(left: Digest, right: Digest): Digest {
  writeDigest(left, parent, 1);
  writeDigest(right, parent, 1 + HASH_BYTES);
  return digest(parent);
}

function leafDigest(entry: Uint8Array | string): Digest {
  if (typeof entry === 'string') return digest(`\0${entry}`);
  const prefixed = new Uint8Array(1 + entry.length);
  prefixed.set(entry, 1);
  return digest(prefixed);
}

/** The leaf hash of any entry. A string counts as its UTF-8. */
export function leafHash(entry: Uint8Array | string): string {
  return digestToHex(leafDigest(entry));
}

/** The leaf hash of each id, packed: the contents of a tile of level 0. */
export function leafHashes(packedIds: Uint8Array): Uint8Array {
  return hashRows(0x00, packedIds, HASH_BYTES);
}

/** The parent of each pair of packed nodes. An odd one at the end is left out. */
export function parentHashes(row: Uint8Array): Uint8Array {
  return hashRows(0x01, row, 2 * HASH_BYTES);
}

/** The root over entries of any length. A string counts as its UTF-8. */
export function merkleRoot(entries: readonly (Uint8Array | string)[]): string {
  return rootOfLeaves(entryHashes(entries));
}

/** The leaf hash of each entry, packed. */
export function entryHashes(entries: readonly (Uint8Array | string)[]): Uint8Array {
  const leaves = new Uint8Array(entries.length * HASH_BYTES);
  entries.forEach((entry, i) => writeDigest(leafDigest(entry), leaves, i * HASH_BYTES));
  return leaves;
}

/** The root over packed leaf hashes. */
export function rootOfLeaves(leaves: Uint8Array): string {
  if (leaves.length === 0) return EMPTY_ROOT;
  let row = leaves;
  // An odd node at the end moves up as it is.
  while (row.length > HASH_BYTES)
    row = concatBytes(parentHashes(row), row.subarray(row.length - (row.length % (2 * HASH_BYTES))));
  return toHex(row);
}

/** The root over one or more nodes of equal height. */
export function rootOfRow(row: readonly Digest[]): Digest {
  if (row.length <= 1) return joinPeaks(row);
  const above: Digest[] = [];
  for (let i = 0; i < row.length; i += 2) above.push(joinPeaks(row.slice(i, i + 2)));
  return rootOfRow(above);
}

/** The root over one or more complete subtrees, the largest first. */
export function joinPeaks(peaks: readonly Digest[]): Digest {
  return peaks.reduceRight((right, left) => parentDigest(left, right));
}
