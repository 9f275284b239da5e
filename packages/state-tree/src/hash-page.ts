import { copyHash, HASH_BYTES } from '@pawl/hash';
import { HashPlan } from './hash-plan';
import { CHILD, leavesOf, slotDepth, type PagePath, type Slot } from './page';

/** Writes the hashes of the stale slots into the page, from their leaves, and gives the hash of the whole page. */
export function hashPage(
  page: Uint8Array,
  path: PagePath,
  slots: readonly Slot[],
  isStale: (slot: number) => boolean,
): Uint8Array {
  const plan = new HashPlan(page);
  const nodes = slots.map((slot, i) =>
    slot.count !== CHILD && isStale(i)
      ? plan.subtree(leavesOf(page, slot), slotDepth(path))
      : plan.stored(slot),
  );
  const top = plan.over(nodes);
  const hashes = plan.run();
  nodes.forEach(({ at }, i) => {
    const { count, start } = slots[i] as Slot;
    if (count > 0 && at !== start) copyHash(hashes, at, page, start);
  });
  return hashes.slice(top.at, top.at + HASH_BYTES);
}
