import { toHex } from '@pawl/protocol';
import { Batch, type Changes } from './batch';
import { keyHashOf } from './leaf';
import type { TreeLimits } from './limits';
import { childPath, slotOf, type PagePath } from './page';
import { Rewrite, type TreeEdit } from './rewrite';
import type { Slice, SliceRequest } from './slice';

/** Where one tree is kept. */
export interface PageStore {
  readSlice(request: SliceRequest): Promise<Slice>;
  /** Resolves once a read would see the edit. Each row has a buffer of its own, which the store may take over. */
  commit(edit: TreeEdit): Promise<void>;
}

/** Adds some writes to a batch. */
export type Feed = (batch: Batch) => void;

/**
 * Applies writes, oldest first, and resolves with the new root. Each commit leaves a whole tree in which every key has
 * its old value or one that was written. So after a crash, the same writes can be applied again from the first.
 */
export async function updateTree(
  store: PageStore,
  feeds: AsyncIterable<Feed>,
  limits: TreeLimits,
): Promise<string> {
  const batch = new Batch();
  for await (const feed of feeds) {
    if (batch.bytes >= limits.batchBytes) {
      await applyChanges(store, batch.toChanges(), limits.slice);
      batch.clear();
    }
    feed(batch);
  }
  return applyChanges(store, batch.toChanges(), limits.slice);
}

/** While it hashes one slice, the next is being read and the last is being committed. */
async function applyChanges(
  store: PageStore,
  changes: Changes,
  limits: TreeLimits['slice'],
): Promise<string> {
  const { bytes, starts, longValues } = changes;
  const total = starts.length - 1;
  function readFrom(start: number, most: number): Promise<Slice> {
    let end = start;
    for (let valueBytes = 0; end < Math.min(total, start + most) && valueBytes < limits.valueBytes; end++)
      valueBytes += longValues.get(end)?.length ?? 0;
    const request = {
      changes: bytes.slice(starts[start], starts[end]),
      maxPages: limits.pages,
      isFirst: start === 0,
    };
    return inBackground(store.readSlice(request));
  }

  let [reading, committing] = [readFrom(0, limits.changes), Promise.resolve()];
  let written = new Map<PagePath, Uint8Array>();
  for (let start = 0; ;) {
    const { count, pages } = await reading;
    const end = start + count;
    // A slice that is cut short has read pages in vain, so the next one aims at about the same size.
    if (end < total) reading = readFrom(end, Math.min(limits.changes, 2 * count));

    const rewrite = new Rewrite((path) => (written.get(path) ?? pages.get(path)) as Uint8Array);
    const root = rewrite.apply({ bytes, start: starts[start] as number, end: starts[end] as number });
    for (; start < end; start++) {
      const value = longValues.get(start);
      if (value) rewrite.edit.longValues.set(keyHashOf(bytes, starts[start] as number), value.slice());
    }
    written = pagesOnPath(rewrite.edit, bytes, starts[end - 1] ?? 0);
    await committing;
    if (count > 0) committing = inBackground(store.commit(rewrite.edit));
    if (end === total) return committing.then(() => toHex(root));
  }
}

/** Copies of the pages that lead to this change. If it is the last of its slice, the next slice can share no others. */
function pagesOnPath({ pages }: TreeEdit, bytes: Uint8Array, change: number): Map<PagePath, Uint8Array> {
  const copies = new Map<PagePath, Uint8Array>();
  for (let path = '', page; (page = pages.get(path)); path = childPath(path, slotOf(bytes, change, path)))
    copies.set(path, page.slice());
  return copies;
}

/** Whoever waits for it later hears of its failure. */
function inBackground<T>(work: Promise<T>): Promise<T> {
  work.catch(() => undefined);
  return work;
}
