/**
 * A page holds six levels of the tree, and so ends in 64 subtrees, its slots. It begins with a byte for each slot: the
 * number of its leaves, or `CHILD` if they are too many and have a page of their own. Then, for each slot that is not
 * empty, come the subtree's hash and its leaves in order.
 *
 * The pages depend only on the state, and never on the writes that led to it.
 */
import { HASH_BYTES } from '@pawl/hash';
import { bitsOf, endOf, leavesIn } from './leaf';

export const PAGE_BITS = 6;
export const SLOTS = 1 << PAGE_BITS;
/** This keeps a full page below the size at which RocksDB would move it to a blob file. */
export const MAX_SLOT_LEAVES = 12;
export const CHILD = 0xff;

export const EMPTY_PAGE: Uint8Array = new Uint8Array(SLOTS);

/** The slots that lead to a page, as one character each. The root page's path is empty. */
export type PagePath = string;

/** A slot's bytes lie from `start` up to `end`. They begin with its hash, unless it is empty. */
export interface Slot {
  /** Its number of leaves, or `CHILD`. */
  readonly count: number;
  readonly start: number;
  readonly end: number;
}

export const childPath = (path: PagePath, slot: number): PagePath => path + String.fromCharCode(slot);

/** The slot that a leaf belongs to, in the page at this path. */
export function slotOf(bytes: Uint8Array, leaf: number, path: PagePath): number {
  return bitsOf(bytes, leaf, path.length * PAGE_BITS, PAGE_BITS);
}

/** The depth in the tree of the slots of this page. */
export const slotDepth = (path: PagePath): number => (path.length + 1) * PAGE_BITS;

export function readSlots(page: Uint8Array): Slot[] {
  const slots: Slot[] = [];
  for (let end = SLOTS; slots.length < SLOTS;) {
    const [count, start] = [page[slots.length] as number, end];
    if (count > 0) end += HASH_BYTES;
    for (let left = count === CHILD ? 0 : count; left > 0; left--) end = endOf(page, end);
    slots.push({ count, start, end });
  }
  return slots;
}

export function leavesOf(page: Uint8Array, { start, end }: Slot): number[] {
  return leavesIn(page, start + HASH_BYTES, end);
}
