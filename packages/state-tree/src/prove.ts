import type { Reader } from '@pawl/journal';
import { fromHex, sha256Hex, toHex, type StatePath } from '@pawl/protocol';
import { HashPlan, type TreeNode } from './hash-plan';
import { bitsOf, endOf, keyHashOf, LONG, tagOf, VALUE_AT } from './leaf';
import {
  childPath,
  PAGE_BITS,
  readSlots,
  slotDepth,
  slotOf,
  SLOTS,
  type PagePath,
  type StoredSlot,
} from './page';
import { readLongValues, readPages } from './stored';

export interface ProvenValue extends StatePath {
  /** Null if the key is absent. */
  readonly json: string | null;
}

/** A key's value in the stored tree, and the path from there to the root. */
export async function provePath(reader: Reader, chain: string, key: string): Promise<ProvenValue> {
  const keyHash = sha256Hex(key);
  const target = fromHex(keyHash);
  const siblings: string[] = [];
  for (let path = ''; ; path = childPath(path, slotOf(target, 0, path))) {
    const [page] = (await readPages(reader, chain, [path])) as [Buffer];
    const { passed, end } = descend(page, path, target);
    siblings.unshift(...passed.reverse());
    if (end === 'child') continue;
    if (end === 'empty') return { json: null, siblings, other: null };

    const [leafKey, value] = [toHex(keyHashOf(page, end)), page.subarray(end + VALUE_AT, endOf(page, end))];
    const isLong = tagOf(page, end) === LONG;
    if (leafKey !== keyHash)
      return {
        json: null,
        siblings,
        other: { keyHash: leafKey, valueHash: isLong ? toHex(value) : sha256Hex(value) },
      };
    const [json] = isLong ? await readLongValues(reader, chain, [keyHash]) : [value];
    return { json: String(json), siblings, other: null };
  }
}

interface Descent {
  /** The siblings of the nodes on the path, from the top. */
  readonly passed: string[];
  /** The path ends at a leaf of this page or at an empty subtree, or else goes on in a child page. */
  readonly end: number | 'empty' | 'child';
}

/** Follows a path through one page, for as long as the subtree has more than one leaf. */
function descend(page: Uint8Array, path: PagePath, target: Uint8Array): Descent {
  const plan = new HashPlan(page);
  const passed: TreeNode[] = [];
  const hasChild = (slots: readonly StoredSlot[]): boolean => slots.some((slot) => slot.hasChild);
  const leavesIn = (slots: readonly StoredSlot[]): number[] => slots.flatMap(({ leaves }) => leaves);

  let slots = readSlots(page);
  let depth = slotDepth(path) - PAGE_BITS;
  for (let half = SLOTS / 2; half >= 1 && (hasChild(slots) || leavesIn(slots).length > 1); half /= 2) {
    const [left, right] = [slots.slice(0, half), slots.slice(half)];
    const goesRight = bitsOf(target, 0, depth++, 1) === 1;
    passed.push(plan.over((goesRight ? left : right).map((slot) => plan.slot(slot))));
    slots = goesRight ? right : left;
  }
  let leaves = leavesIn(slots);
  for (; leaves.length > 1; depth++) {
    const isOnPath = (leaf: number): boolean => bitsOf(page, leaf, depth, 1) === bitsOf(target, 0, depth, 1);
    passed.push(
      plan.subtree(
        leaves.filter((leaf) => !isOnPath(leaf)),
        depth + 1,
      ),
    );
    leaves = leaves.filter(isOnPath);
  }
  plan.run();
  return {
    passed: passed.map((node) => plan.hex(node)),
    end: hasChild(slots) ? 'child' : (leaves[0] ?? 'empty'),
  };
}
