import { HASH_BYTES } from '@pawl/hash';
import { ByteList } from './byte-list';
import { hashPage } from './hash-page';
import { compareKeys, endOf, keyHashOf, LONG, REMOVED, tagOf } from './leaf';
import { CHILD, childPath, EMPTY_PAGE, MAX_SLOT_LEAVES, readSlots, slotOf, SLOTS } from './page';
import type { PagePath, Slot } from './page';

/** What takes a whole tree to another whole tree, if it is committed at once. Null removes a row. */
export interface TreeEdit {
  readonly pages: Map<PagePath, Uint8Array | null>;
  /** By the hash of their keys, in hex. */
  readonly longValues: Map<string, Uint8Array | null>;
}

/** Leaves that lie end to end, in order. */
interface Run {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

interface NewPage {
  readonly page: Uint8Array;
  readonly slots: readonly Slot[];
  readonly hash: Uint8Array;
}

/** By level, where a page is put together. */
const drafts: ByteList[] = [];

/** Applies changes to the pages that they pass through, and collects the edit. It does no I/O. */
export class Rewrite {
  readonly edit: TreeEdit = { pages: new Map(), longValues: new Map() };

  constructor(private readonly storedPage: (path: PagePath) => Uint8Array) {}

  /** Gives the new root. */
  apply(changes: Run): Uint8Array {
    const { page, hash } = this.page('', this.storedPage(''), changes);
    this.edit.pages.set('', page);
    return hash;
  }

  private page(path: PagePath, stored: Uint8Array, changes: Run): NewPage {
    const { bytes } = changes;
    const draft = (drafts[path.length] ??= new ByteList(0));
    draft.length = 0;
    draft.extend(SLOTS);
    const isStale: boolean[] = [];
    let next = changes.start;
    const slots = readSlots(stored).map((slot, i): Slot => {
      const [first, start] = [next, draft.length];
      while (next < changes.end && slotOf(bytes, next, path) === i) next = endOf(bytes, next);
      let { count } = slot;
      if (next === first) draft.append(stored, slot.start, slot.end);
      else count = this.slot(draft, childPath(path, i), stored, slot, { bytes, start: first, end: next });
      isStale.push(next > first);
      draft.bytes[i] = count;
      return { count, start, end: draft.length };
    });
    const page = draft.bytes.slice(0, draft.length);
    return { page, slots, hash: hashPage(page, path, slots, (i) => isStale[i] as boolean) };
  }

  /** Adds a changed slot to the draft, and gives its count. `below` is the path of its page, if it has or needs one. */
  private slot(draft: ByteList, below: PagePath, stored: Uint8Array, slot: Slot, changes: Run): number {
    if (slot.count === CHILD)
      return this.link(draft, below, this.page(below, this.storedPage(below), changes));
    const start = draft.extend(HASH_BYTES);
    const count = this.merge(
      draft,
      { bytes: stored, start: slot.start + HASH_BYTES, end: slot.end },
      changes,
    );
    if (count > 0 && count <= MAX_SLOT_LEAVES) return count;
    const leaves = { bytes: draft.bytes, start: start + HASH_BYTES, end: draft.length };
    draft.length = start;
    return count === 0 ? 0 : this.link(draft, below, this.page(below, EMPTY_PAGE, leaves));
  }

  /** Adds the slot of a child page to the draft. If the page's leaves now fit in that slot, the page goes. */
  private link(draft: ByteList, path: PagePath, { page, slots, hash }: NewPage): number {
    const count = slots.reduce((sum, slot) => sum + slot.count, 0);
    const stays = count > MAX_SLOT_LEAVES;
    this.edit.pages.set(path, stays ? page : null);
    if (count > 0) draft.append(hash, 0, HASH_BYTES);
    if (stays) return CHILD;
    for (const slot of slots) if (slot.count > 0) draft.append(page, slot.start + HASH_BYTES, slot.end);
    return count;
  }

  /** Adds the leaves that remain to the draft, and counts them. */
  private merge(draft: ByteList, stored: Run, changes: Run): number {
    const { bytes, end } = stored;
    let count = 0;
    let leaf = stored.start;
    for (let change = changes.start; change < changes.end; change = endOf(changes.bytes, change)) {
      const [kept, tag] = [leaf, tagOf(changes.bytes, change)];
      for (; leaf < end && compareKeys(bytes, leaf, changes.bytes, change) < 0; leaf = endOf(bytes, leaf))
        count++;
      draft.append(bytes, kept, leaf);
      if (leaf < end && compareKeys(bytes, leaf, changes.bytes, change) === 0) {
        if (tagOf(bytes, leaf) === LONG && tag !== LONG)
          this.edit.longValues.set(keyHashOf(bytes, leaf), null);
        leaf = endOf(bytes, leaf);
      }
      if (tag === REMOVED) continue;
      draft.append(changes.bytes, change, endOf(changes.bytes, change));
      count++;
    }
    if (leaf < end) draft.append(bytes, leaf, end);
    for (; leaf < end; leaf = endOf(bytes, leaf)) count++;
    return count;
  }
}
