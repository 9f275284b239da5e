import type { Changes } from './changes';
import { CHILD, childPath, slotOf, type PagePath } from './page';

/** The changes from `start` up to, and without, `end`, with every stored page that they pass through. */
export interface Slice {
  readonly start: number;
  readonly end: number;
  readonly pages: ReadonlyMap<PagePath, Uint8Array>;
}

/** A page, and the changes below it. */
interface Visit {
  readonly path: PagePath;
  readonly start: number;
  end: number;
}

/** Reads a level of pages at a time. The slice ends early if it would need more than `maxPages` of one level. */
export async function readSlice(
  changes: Changes,
  { start, end }: Pick<Slice, 'start' | 'end'>,
  maxPages: number,
  readPages: (paths: PagePath[]) => Promise<Uint8Array[]>,
): Promise<Slice> {
  const pages = new Map<PagePath, Uint8Array>();
  for (let visits: Visit[] = [{ path: '', start, end }]; visits.length > 0;) {
    end = visits.splice(maxPages)[0]?.start ?? end;
    const found = await readPages(visits.map(({ path }) => path));
    visits = visits.flatMap((visit, i) => {
      const page = found[i] as Uint8Array;
      pages.set(visit.path, page);
      return childrenOf(visit, page, changes);
    });
  }
  return { start, end, pages };
}

function childrenOf({ path, start, end }: Visit, page: Uint8Array, { bytes, starts }: Changes): Visit[] {
  const children: Visit[] = [];
  for (let position = start, lastSlot = -1; position < end; position++) {
    const slot = slotOf(bytes, starts[position] as number, path);
    if (page[slot] !== CHILD) continue;
    if (slot === lastSlot) (children.at(-1) as Visit).end++;
    else children.push({ path: childPath(path, slot), start: position, end: position + 1 });
    lastSlot = slot;
  }
  return children;
}
