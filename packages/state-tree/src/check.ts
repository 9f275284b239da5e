import { HASH_BYTES } from '@pawl/hash';
import type { Reader } from '@pawl/journal';
import { sha256Hex, toHex } from '@pawl/protocol';
import { HashPlan } from './hash-plan';
import { endOf, keyHashOf, LONG, tagOf, VALUE_AT } from './leaf';
import { childPath, readSlots, slotDepth, SLOTS, type PagePath, type StoredSlot } from './page';
import { damagedTree, readLongValues, readPages, rowsOfTree } from './stored';

/** A value may have a mebibyte. */
const VALUES_PER_READ = 32;

/** Hashes a stored tree again from its values up, and resolves with its root. It rejects with the first damage. */
export async function checkTree(reader: Reader, chain: string): Promise<string> {
  /** The manifest is the first. */
  let rows = 1;

  async function checkPage(path: PagePath): Promise<string> {
    const [page] = (await readPages(reader, chain, [path])) as [Buffer];
    const slots = readSlots(page);
    if (sizeOf(page, slots) !== page.length) throw damagedTree(chain, 'has a malformed page');
    const plan = new HashPlan(page);
    const nodes = slots.map((slot) =>
      slot.hasChild ? plan.slot(slot) : plan.subtree(slot.leaves, slotDepth(path)),
    );
    const top = plan.over(nodes);
    plan.run();
    for (const [i, { hasChild, hashAt }] of slots.entries()) {
      if (hashAt === null) continue;
      const hash = hasChild ? await checkPage(childPath(path, i)) : plan.hex(nodes[i] as number);
      if (hash !== page.toString('hex', hashAt, hashAt + HASH_BYTES))
        throw damagedTree(chain, 'has a wrong hash');
    }
    const longLeaves = slots.flatMap(({ leaves }) => leaves.filter((leaf) => tagOf(page, leaf) === LONG));
    rows += 1 + longLeaves.length;
    while (longLeaves.length > 0) await checkLongValues(page, longLeaves.splice(0, VALUES_PER_READ));
    return plan.hex(top);
  }

  async function checkLongValues(page: Buffer, leaves: readonly number[]): Promise<void> {
    const values = await readLongValues(
      reader,
      chain,
      leaves.map((leaf) => toHex(keyHashOf(page, leaf))),
    );
    for (const [i, leaf] of leaves.entries())
      if (sha256Hex(values[i] as Buffer) !== page.toString('hex', leaf + VALUE_AT, endOf(page, leaf)))
        throw damagedTree(chain, 'has a wrong value');
  }

  const root = await checkPage('');
  for await (const row of reader.scan(rowsOfTree(chain), { readAhead: VALUES_PER_READ }))
    rows -= Number(Boolean(row));
  if (rows !== 0) throw damagedTree(chain, 'has a row that belongs to no key');
  return root;
}

/** How many bytes these slots take, or NaN if a leaf lies beyond the page. */
function sizeOf(page: Uint8Array, slots: readonly StoredSlot[]): number {
  const { hashAt = null, leaves = [] } = slots.findLast((slot) => slot.hashAt !== null) ?? {};
  const lastLeaf = leaves.at(-1);
  if (lastLeaf !== undefined) return endOf(page, lastLeaf);
  return hashAt === null ? SLOTS : hashAt + HASH_BYTES;
}
