/**
 * A leaf as it is stored: the hash of its key, a tag, and then the value. A short value is there whole, and the tag is
 * its length. A longer value has a row of its own, and only its hash is in the leaf.
 *
 * Code names a leaf by its offset in a buffer, because an object for each leaf would cost more than hashing it.
 */
import { HASH_BYTES } from '@pawl/hash';
import { toHex } from '@pawl/protocol';

export const MAX_SHORT_BYTES = HASH_BYTES;
export const LONG = 0xff;
/** Only a change has this tag: it removes its key. No JSON is empty, so no value has it. */
export const REMOVED = 0;

export const TAG_AT = HASH_BYTES;
export const VALUE_AT = TAG_AT + 1;
export const MAX_LEAF_BYTES = VALUE_AT + MAX_SHORT_BYTES;

export const tagOf = (bytes: Uint8Array, leaf: number): number => bytes[leaf + TAG_AT] as number;

export function endOf(bytes: Uint8Array, leaf: number): number {
  return leaf + VALUE_AT + Math.min(tagOf(bytes, leaf), MAX_SHORT_BYTES);
}

/** The leaves that lie end to end in this range. */
export function leavesIn(bytes: Uint8Array, start: number, end: number): number[] {
  const leaves: number[] = [];
  for (let leaf = start; leaf < end; leaf = endOf(bytes, leaf)) leaves.push(leaf);
  return leaves;
}

export const keyHashOf = (bytes: Uint8Array, leaf: number): string =>
  toHex(bytes.subarray(leaf, leaf + HASH_BYTES));

/** Up to 8 bits of the leaf's path, from this depth on. */
export function bitsOf(bytes: Uint8Array, leaf: number, depth: number, count: number): number {
  const at = leaf + (depth >> 3);
  const twoBytes = ((bytes[at] as number) << 8) | (bytes[at + 1] ?? 0);
  return (twoBytes >> (16 - (depth & 7) - count)) & ((1 << count) - 1);
}

export function compareKeys(bytes: Uint8Array, leaf: number, otherBytes: Uint8Array, other: number): number {
  for (let i = 0; i < HASH_BYTES; i++) {
    const difference = (bytes[leaf + i] as number) - (otherBytes[other + i] as number);
    if (difference !== 0) return difference;
  }
  return 0;
}
