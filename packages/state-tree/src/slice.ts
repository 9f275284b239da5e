import { leavesIn } from './leaf';
import { CHILD, childPath, slotOf, type PagePath } from './page';

/** The first `count` of some changes, and the stored pages that they pass through, as those were before their batch. */
export interface Slice {
  readonly count: number;
  readonly pages: ReadonlyMap<PagePath, Uint8Array>;
}

export interface SliceRequest {
  /** Leaves that lie end to end, in order. */
  readonly changes: Uint8Array;
  /** The slice ends early if it would need more pages of one level. */
  readonly maxPages: number;
  /** True for the first slice of a batch. */
  readonly isFirst: boolean;
}

/** A page, and the changes below it. */
interface Visit {
  readonly path: PagePath;
  readonly start: number;
  end: number;
}

/**
 * Reads the pages of a batch's slices, in order and one level at a time. It may read while earlier slices are being
 * committed: those can change only the pages that a slice shares with the one before, and it does not read these again.
 */
export class SliceReader {
  private last: Slice['pages'] = new Map();

  /** Only pages that exist are asked for. */
  constructor(private readonly readPages: (paths: readonly PagePath[]) => Promise<Uint8Array[]>) {}

  async read({ changes, maxPages, isFirst }: SliceRequest): Promise<Slice> {
    const known = isFirst ? new Map<PagePath, Uint8Array>() : this.last;
    const leaves = leavesIn(changes, 0, changes.length);
    const pages = new Map<PagePath, Uint8Array>();
    let count = leaves.length;
    for (let visits: Visit[] = [{ path: '', start: 0, end: count }]; visits.length > 0;) {
      count = visits.splice(maxPages)[0]?.start ?? count;
      const found = await this.readPages(visits.flatMap(({ path }) => (known.has(path) ? [] : path)));
      visits = visits.flatMap((visit) => {
        const page = (known.get(visit.path) ?? found.shift()) as Uint8Array;
        pages.set(visit.path, page);
        return childrenOf(visit, page, changes, leaves);
      });
    }
    this.last = pages;
    return { count, pages };
  }
}

function childrenOf(
  { path, start, end }: Visit,
  page: Uint8Array,
  bytes: Uint8Array,
  leaves: readonly number[],
): Visit[] {
  const children: Visit[] = [];
  for (let position = start, lastSlot = -1; position < end; position++) {
    const slot = slotOf(bytes, leaves[position] as number, path);
    if (page[slot] !== CHILD) continue;
    if (slot === lastSlot) (children.at(-1) as Visit).end++;
    else children.push({ path: childPath(path, slot), start: position, end: position + 1 });
    lastSlot = slot;
  }
  return children;
}
