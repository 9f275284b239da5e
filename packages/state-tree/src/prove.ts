import { HASH_BYTES } from '@pawl/hash';
import { fromHex, sha256Hex, toHex, type StatePath } from '@pawl/protocol';
import { HashPlan, type TreeNode } from './hash-plan';
import { bitsOf, endOf, keyHashOf, LONG, tagOf, VALUE_AT } from './leaf';
import { CHILD, childPath, leavesOf, PAGE_BITS, readSlots, slotOf, type PagePath, type Slot } from './page';
import type { TreeRows } from './stored';

export interface ProvenValue extends StatePath {
  /** Null if the key is absent. */
  readonly json: string | null;
}

/** A key's value in the tree, and the path from there to the root. */
export async function provePath(rows: TreeRows, key: string): Promise<ProvenValue> {
  const keyHash = sha256Hex(key);
  const target = fromHex(keyHash);
  const siblings: string[] = [];
  for (let path = ''; ; path = childPath(path, slotOf(target, 0, path))) {
    const [page] = (await rows.pages([path])) as [Uint8Array];
    const { passed, end } = descend(page, path, target);
    siblings.unshift(...passed.reverse());
    if (end === 'child') continue;
    if (end === 'empty') return { json: null, siblings, other: null };

    const [leafKey, value] = [keyHashOf(page, end), page.subarray(end + VALUE_AT, endOf(page, end))];
    const isLong = tagOf(page, end) === LONG;
    if (leafKey !== keyHash)
      return {
        json: null,
        siblings,
        other: { keyHash: leafKey, valueHash: isLong ? toHex(value) : sha256Hex(value) },
      };
    const [json] = isLong ? await rows.longValues([keyHash]) : [value];
    return { json: new TextDecoder().decode(json), siblings, other: null };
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
  const countOf = (slots: readonly Slot[]): number => slots.reduce((sum, { count }) => sum + count, 0);

  let slots = readSlots(page);
  let depth = path.length * PAGE_BITS;
  while (slots.length > 1 && countOf(slots) > 1) {
    const [left, right] = [slots.slice(0, slots.length / 2), slots.slice(slots.length / 2)];
    const goesRight = bitsOf(target, 0, depth++, 1) === 1;
    passed.push(plan.over((goesRight ? left : right).map((slot) => plan.stored(slot))));
    slots = goesRight ? right : left;
  }
  let leaves = slots.flatMap((slot) => leavesOf(page, slot));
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
  const hashes = plan.run();
  return {
    passed: passed.map(({ at }) => toHex(hashes.subarray(at, at + HASH_BYTES))),
    end: slots[0]?.count === CHILD ? 'child' : (leaves[0] ?? 'empty'),
  };
}
