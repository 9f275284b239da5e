/**
 * A page holds six levels of the tree, and so ends in 64 subtrees, its slots. It begins with a byte for each slot: the
 * number of its leaves, or `CHILD` if they are too many and have a page of their own. Then, for each slot that is not
 * empty, come the subtree's hash and its leaves in order.
 *
 * The pages depend only on the state, and never on the writes that led to it.
 */
import { HASH_BYTES } from '@pawl/hash';
import { bitsOf, endOf } from './leaf';

export const PAGE_BITS = 6;
export const SLOTS = 1 << PAGE_BITS;
/** This keeps a full page below the size at which RocksDB would move it to a blob file. */
export const MAX_SLOT_LEAVES = 12;
export const CHILD = 0xff;

/** The slots that lead to a page, as one character each. The root page's path is empty. */
export type PagePath = string;

export interface StoredSlot {
  readonly hasChild: boolean;
  /** Null if the slot is empty. */
  readonly hashAt: number | null;
  readonly leaves: readonly number[];
}

export const EMPTY_SLOT: StoredSlot = { hasChild: false, hashAt: null, leaves: [] };

export const childPath = (path: PagePath, slot: number): PagePath => path + String.fromCharCode(slot);

/** The slot that a leaf belongs to, in the page at this path. */
export function slotOf(bytes: Uint8Array, leaf: number, path: PagePath): number {
  return bitsOf(bytes, leaf, path.length * PAGE_BITS, PAGE_BITS);
}

/** The depth in the tree of the slots of this page. */
export const slotDepth = (path: PagePath): number => (path.length + 1) * PAGE_BITS;

export function readSlots(bytes: Uint8Array, page = 0): StoredSlot[] {
  const slots: StoredSlot[] = [];
  for (let at = page + SLOTS; slots.length < SLOTS;) {
    const count = bytes[page + slots.length] as number;
    if (count === 0) {
      slots.push(EMPTY_SLOT);
      continue;
    }
    const slot = { hasChild: count === CHILD, hashAt: at, leaves: [] as number[] };
    for (at += HASH_BYTES; !slot.hasChild && slot.leaves.length < count; at = endOf(bytes, at))
      slot.leaves.push(at);
    slots.push(slot);
  }
  return slots;
}

/** `bytes` holds the slots' leaves, and `writeHash` copies a slot's hash into the page. */
export function writePage<Slot extends Pick<StoredSlot, 'hasChild' | 'leaves'>>(
  bytes: Uint8Array,
  slots: readonly Slot[],
  writeHash: (slot: Slot, page: Uint8Array, at: number) => void,
): Uint8Array {
  let size = SLOTS;
  for (const { hasChild, leaves } of slots) {
    if (hasChild || leaves.length > 0) size += HASH_BYTES;
    for (const leaf of leaves) size += endOf(bytes, leaf) - leaf;
  }
  const page = new Uint8Array(size);
  let at = SLOTS;
  slots.forEach((slot, i) => {
    const { hasChild, leaves } = slot;
    page[i] = hasChild ? CHILD : leaves.length;
    if (page[i] === 0) return;
    writeHash(slot, page, at);
    at += HASH_BYTES;
    // Leaves that were neighbours are copied together.
    for (let next = 0; next < leaves.length;) {
      const start = leaves[next] as number;
      let end = start;
      for (; leaves[next] === end; next++) end = endOf(bytes, end);
      page.set(bytes.subarray(start, end), at);
      at += end - start;
    }
  });
  return page;
}
