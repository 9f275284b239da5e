import { toHex } from '@pawl/protocol';
import type { Changes } from './changes';
import { HashPlan, type TreeNode } from './hash-plan';
import { compareKeys, keyHashOf, LONG, REMOVED, tagOf } from './leaf';
import {
  childPath,
  EMPTY_SLOT,
  MAX_SLOT_LEAVES,
  readSlots,
  slotDepth,
  slotOf,
  SLOTS,
  writePage,
} from './page';
import type { PagePath, StoredSlot } from './page';
import type { Slice } from './slice';

/** What takes a whole tree to another whole tree, if it is committed at once. Null removes a row. */
export interface TreeEdit {
  readonly pages: ReadonlyMap<PagePath, Uint8Array | null>;
  /** By the hash of their keys, in hex. */
  readonly longValues: ReadonlyMap<string, string | null>;
}

interface NewSlot extends Pick<StoredSlot, 'hasChild' | 'leaves'> {
  readonly node: TreeNode;
}

const NO_SLOTS: readonly StoredSlot[] = Array<StoredSlot>(SLOTS).fill(EMPTY_SLOT);

/** Applies a slice of changes to its pages. It does no I/O. */
export function rewrite(changes: Changes, slice: Slice): TreeEdit {
  return new Rewrite(changes, slice).run();
}

class Rewrite {
  /** The slice's changes and then its pages, so that one offset names any leaf. */
  private readonly bytes: Uint8Array;
  private readonly changed: number[] = [];
  private readonly storedAt = new Map<PagePath, number>();
  private readonly plan: HashPlan;
  private readonly pages = new Map<PagePath, readonly NewSlot[] | null>();
  private readonly longValues = new Map<string, string | null>();

  constructor({ bytes, starts, longValues }: Changes, { start, end, pages }: Slice) {
    const [first, last] = [starts[start] as number, starts[end] as number];
    const joined = Buffer.concat([bytes.subarray(first, last), ...pages.values()]);
    // A plain array, because a Buffer's `subarray` is slower.
    this.bytes = new Uint8Array(joined.buffer, joined.byteOffset, joined.length);
    this.plan = new HashPlan(this.bytes);
    for (let position = start; position < end; position++) {
      const [leaf, json] = [(starts[position] as number) - first, longValues.get(position)];
      this.changed.push(leaf);
      if (json !== undefined) this.setLongValue(leaf, json);
    }
    let at = last - first;
    for (const [path, page] of pages) {
      this.storedAt.set(path, at);
      at += page.length;
    }
  }

  run(): TreeEdit {
    const { bytes, plan, longValues } = this;
    this.pages.set('', this.slotsAfter('', this.storedSlots(''), this.changed));
    plan.run();
    const copyHash = plan.copier();
    const pages = new Map<PagePath, Uint8Array | null>();
    for (const [path, slots] of this.pages)
      pages.set(path, slots && writePage(bytes, slots, ({ node }, page, at) => copyHash(node, page, at)));
    return { pages, longValues };
  }

  private storedSlots(path: PagePath): StoredSlot[] {
    return readSlots(this.bytes, this.storedAt.get(path));
  }

  private slotsAfter(path: PagePath, stored: readonly StoredSlot[], changes: readonly number[]): NewSlot[] {
    const { bytes, plan } = this;
    let end = 0;
    return stored.map((slot, i) => {
      const start = end;
      while (end < changes.length && slotOf(bytes, changes[end] as number, path) === i) end++;
      if (start === end) return { hasChild: slot.hasChild, leaves: slot.leaves, node: plan.slot(slot) };
      const own = changes.slice(start, end);
      if (slot.hasChild) return this.child(childPath(path, i), this.storedSlots(childPath(path, i)), own);
      const leaves = this.merge(slot.leaves, own);
      if (leaves.length > MAX_SLOT_LEAVES) return this.child(childPath(path, i), NO_SLOTS, leaves);
      return { hasChild: false, leaves, node: plan.subtree(leaves, slotDepth(path)) };
    });
  }

  /** Rewrites a page below the root, and gives its slot in its parent. If its leaves now fit there, the page goes. */
  private child(path: PagePath, stored: readonly StoredSlot[], changes: readonly number[]): NewSlot {
    const slots = this.slotsAfter(path, stored, changes);
    const node = this.plan.over(slots.map((slot) => slot.node));
    const count = slots.reduce((sum, { hasChild, leaves }) => sum + (hasChild ? Infinity : leaves.length), 0);
    const hasChild = count > MAX_SLOT_LEAVES;
    this.pages.set(path, hasChild ? slots : null);
    return { hasChild, leaves: hasChild ? [] : slots.flatMap(({ leaves }) => leaves), node };
  }

  /** Both lists are in order, and so is the result. */
  private merge(stored: readonly number[], changes: readonly number[]): number[] {
    const { bytes } = this;
    const leaves: number[] = [];
    let next = 0;
    for (const change of changes) {
      for (; next < stored.length; next++) {
        const leaf = stored[next] as number;
        const order = compareKeys(bytes, leaf, change);
        if (order > 0) break;
        if (order < 0) leaves.push(leaf);
        else if (tagOf(bytes, leaf) === LONG && tagOf(bytes, change) !== LONG) this.setLongValue(leaf, null);
      }
      if (tagOf(bytes, change) !== REMOVED) leaves.push(change);
    }
    while (next < stored.length) leaves.push(stored[next++] as number);
    return leaves;
  }

  private setLongValue(leaf: number, json: string | null): void {
    this.longValues.set(toHex(keyHashOf(this.bytes, leaf)), json);
  }
}
