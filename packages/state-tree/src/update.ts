import { toChanges, type Changes, type StateWrite } from './changes';
import { HashPlan } from './hash-plan';
import { readSlots, type PagePath } from './page';
import { rewrite, type TreeEdit } from './rewrite';
import { readSlice } from './slice';

/** These bound the memory of an update, however large the tree is and however much is written to it. */
export interface TreeLimits {
  /** Writes are collected up to this size. A larger batch rewrites each page less often. */
  readonly batchBytes: number;
  /** One commit holds at most this many changes, pages of one level, and characters of long values. */
  readonly slice: { readonly changes: number; readonly pages: number; readonly valueChars: number };
}

const MiB = 1024 * 1024;
export const TREE_LIMITS: TreeLimits = {
  batchBytes: 32 * MiB,
  slice: { changes: 16_384, pages: 256, valueChars: 2 * MiB },
};

/** About what a write takes in memory, besides its text. */
const WRITE_OVERHEAD_BYTES = 96;

export function bytesOfWrite([key, json]: StateWrite): number {
  return key.length + json.length + WRITE_OVERHEAD_BYTES;
}

/** Where one tree is kept. */
export interface PageStore {
  /** Only pages that exist are asked for. */
  readPages(paths: readonly PagePath[]): Promise<Uint8Array[]>;
  /** Resolves once a read would see the edit. */
  commit(edit: TreeEdit): Promise<void>;
}

/**
 * Applies writes, oldest first, and resolves with the new root. Each commit leaves a whole tree in which every key has
 * its old value or one that was written. So after a crash, the same writes can be applied again from the first.
 */
export async function updateTree(
  store: PageStore,
  writes: AsyncIterable<readonly StateWrite[]>,
  limits: TreeLimits,
): Promise<string> {
  const pages = new PipelinedPages(store);
  const batch = new Map<string, string>();
  let bytes = 0;
  async function applyBatch(): Promise<void> {
    const changes = toChanges(batch);
    batch.clear();
    bytes = 0;
    await applyChanges(pages, changes, limits.slice);
  }
  for await (const some of writes) {
    for (const write of some) {
      batch.set(write[0], write[1]);
      if ((bytes += bytesOfWrite(write)) >= limits.batchBytes) await applyBatch();
    }
  }
  await applyBatch();
  await pages.committed;
  const [rootPage] = await pages.read(['']);
  return hashOfPage(rootPage as Uint8Array);
}

async function applyChanges(
  pages: PipelinedPages,
  changes: Changes,
  limits: TreeLimits['slice'],
): Promise<void> {
  const count = changes.starts.length - 1;
  for (let start = 0, most = limits.changes; start < count;) {
    let end = start;
    for (let chars = 0; end < Math.min(count, start + most) && chars < limits.valueChars; end++)
      chars += changes.longValues.get(end)?.length ?? 0;
    const slice = await readSlice(changes, { start, end }, limits.pages, (paths) => pages.read(paths));
    await pages.commit(rewrite(changes, slice));
    // A slice that is cut short has read pages in vain, so the next one aims at about the same size.
    most = Math.min(limits.changes, 2 * (slice.end - start));
    start = slice.end;
  }
}

function hashOfPage(page: Uint8Array): string {
  const plan = new HashPlan(page);
  const node = plan.over(readSlots(page).map((slot) => plan.slot(slot)));
  plan.run();
  return plan.hex(node);
}

/** Lets the next slice be read and hashed while the last one is being committed. */
class PipelinedPages {
  committed = Promise.resolve();
  private last: TreeEdit['pages'] = new Map();

  constructor(private readonly store: PageStore) {}

  async read(paths: readonly PagePath[]): Promise<Uint8Array[]> {
    const unknown = paths.filter((path) => !this.last.has(path));
    const found = unknown.length > 0 ? await this.store.readPages(unknown) : [];
    return paths.map((path) => (this.last.get(path) ?? found.shift()) as Uint8Array);
  }

  async commit(edit: TreeEdit): Promise<void> {
    await this.committed;
    this.last = edit.pages;
    this.committed = this.store.commit(edit);
    this.committed.catch(() => undefined); // Whoever waits for it next hears of the failure.
  }
}
