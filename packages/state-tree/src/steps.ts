import { fromHex } from '@pawl/protocol';
import { hashPage } from './hash-page';
import { CHILD, childPath, readSlots, slotOf, SLOTS, type PagePath, type Slot } from './page';
import type { TreeEdit } from './rewrite';

/** An edit is cut only between subtrees that have a path of up to this many slots. */
const MAX_CUT_SLOTS = 4;
/** Sorts after every slot, so that a page follows all rows below it. */
const OWN_PAGE = String.fromCharCode(SLOTS);

interface Row {
  /** Its path. Rows are taken in this order. */
  readonly place: string;
  readonly kind: keyof TreeEdit;
  readonly name: string;
  readonly value: Uint8Array | null;
}

/** A page that lies above a cut, and the last of its slots that is before the cut. */
interface CutPage {
  readonly path: PagePath;
  readonly slot: number;
  readonly stored: Uint8Array;
}

/**
 * Cuts a large edit into steps of about `stepBytes`, from left to right. After each step the stored tree is whole: it
 * is the new tree up to the cut, and the old tree after it. A step must be stored before the next is asked for.
 */
export async function* inSteps(
  edit: TreeEdit,
  readStored: (path: PagePath) => Promise<Uint8Array>,
  stepBytes: number,
): AsyncGenerator<TreeEdit, void> {
  const rows = rowsOf(edit);
  for (let start = 0, end = 0; start < rows.length; start = end) {
    for (let bytes = 0; end < rows.length && bytes < stepBytes; end++) bytes += rows[end]?.value?.length ?? 0;
    const above =
      end < rows.length ? await pagesAboveCut((rows[end - 1] as Row).place, edit, readStored) : [];
    const lowest = above.at(-1);
    while (lowest && rows[end]?.place.startsWith(childPath(lowest.path, lowest.slot))) end++;

    const step: TreeEdit = { pages: new Map(), longValues: new Map() };
    for (const { kind, name, value } of rows.slice(start, end)) step[kind].set(name, value);
    let hashBelow: Uint8Array | null = null;
    for (const { path, slot, stored } of above.reverse()) {
      const page = splice(edit.pages.get(path) as Uint8Array, stored, slot);
      const slots = readSlots(page);
      if (hashBelow) page.set(hashBelow, slots[slot]?.start);
      hashBelow = hashPage(page, path, slots, () => false);
      step.pages.set(path, page);
    }
    yield step;
  }
}

function rowsOf({ pages, longValues }: TreeEdit): Row[] {
  const rows: Row[] = [];
  for (const [name, value] of pages) rows.push({ place: name + OWN_PAGE, kind: 'pages', name, value });
  for (const [name, value] of longValues) {
    const keyHash = fromHex(name);
    let place = '';
    while (place.length < MAX_CUT_SLOTS) place = childPath(place, slotOf(keyHash, 0, place));
    rows.push({ place, kind: 'longValues', name, value });
  }
  return rows.sort((a, b) => (a.place < b.place ? -1 : Number(a.place > b.place)));
}

/** The cut follows the row at this place. It passes only through pages that both trees have. */
async function pagesAboveCut(
  place: string,
  { pages }: TreeEdit,
  readStored: (path: PagePath) => Promise<Uint8Array>,
): Promise<CutPage[]> {
  const above: CutPage[] = [];
  for (let path = ''; ;) {
    const [slot, stored] = [place.charCodeAt(path.length), await readStored(path)];
    above.push({ path, slot, stored });
    const isInBoth = stored[slot] === CHILD && pages.get(path)?.[slot] === CHILD;
    path = childPath(path, slot);
    if (!isInBoth || place === path + OWN_PAGE || path.length === MAX_CUT_SLOTS) return above;
  }
}

/** A page with the slots of `left` up to and with `last`, and the other slots of `right`. */
function splice(left: Uint8Array, right: Uint8Array, last: number): Uint8Array {
  const endOfLast = (page: Uint8Array): number => (readSlots(page)[last] as Slot).end;
  const counts = [left.subarray(0, last + 1), right.subarray(last + 1, SLOTS)];
  return Buffer.concat([...counts, left.subarray(SLOTS, endOfLast(left)), right.subarray(endOfLast(right))]);
}
