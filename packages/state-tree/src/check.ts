import type { Reader } from '@pawl/journal';
import { sha256Hex, toHex } from '@pawl/protocol';
import { hashPage } from './hash-page';
import { endOf, keyHashOf, LONG, tagOf, VALUE_AT } from './leaf';
import { CHILD, childPath, leavesOf, readSlots, type PagePath } from './page';
import { damagedTree, rowsOfTree, storedRows } from './stored';

/** A value may have a mebibyte. */
const VALUES_PER_READ = 32;

/** Hashes a stored tree again from its values up, and resolves with its root. It rejects with the first damage. */
export async function checkTree(reader: Reader, chain: string): Promise<string> {
  const tree = storedRows(reader, chain);
  /** The manifest is the first. */
  let rows = 1;

  async function checkPage(path: PagePath): Promise<Uint8Array> {
    const [stored] = (await tree.pages([path])) as [Uint8Array];
    const [page, slots] = [new Uint8Array(stored), readSlots(stored)];
    if (slots.at(-1)?.end !== page.length) throw damagedTree(chain, 'has a malformed page');
    for (const [i, { count, start }] of slots.entries())
      if (count === CHILD) page.set(await checkPage(childPath(path, i)), start);
    const hash = hashPage(page, path, slots, () => true);
    if (Buffer.compare(stored, page) !== 0) throw damagedTree(chain, 'has a wrong hash');

    const longLeaves = slots.flatMap((slot) =>
      leavesOf(page, slot).filter((leaf) => tagOf(page, leaf) === LONG),
    );
    rows += 1 + longLeaves.length;
    while (longLeaves.length > 0) await checkLongValues(stored, longLeaves.splice(0, VALUES_PER_READ));
    return hash;
  }

  async function checkLongValues(page: Uint8Array, leaves: readonly number[]): Promise<void> {
    const values = await tree.longValues(leaves.map((leaf) => keyHashOf(page, leaf)));
    for (const [i, leaf] of leaves.entries())
      if (sha256Hex(values[i] as Uint8Array) !== toHex(page.subarray(leaf + VALUE_AT, endOf(page, leaf))))
        throw damagedTree(chain, 'has a wrong value');
  }

  const root = toHex(await checkPage(''));
  for await (const { key } of reader.scan(rowsOfTree(chain), { readAhead: VALUES_PER_READ }))
    if (--rows < 0)
      throw damagedTree(chain, `has a row that belongs to no key, at or before ${key.toString('hex')}`);
  return root;
}
