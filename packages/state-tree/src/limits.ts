/** These bound the memory of a tree, however large it is and however much is written to it. */
export interface TreeLimits {
  /** Writes are collected up to this size. A larger batch rewrites each page less often. */
  readonly batchBytes: number;
  /** A batch is applied in slices of at most this many changes, pages of one level, and bytes of long values. */
  readonly slice: { readonly changes: number; readonly pages: number; readonly valueBytes: number };
  /** Once the rows that are not yet in the store take this much, the tree waits until they are. */
  readonly unsavedBytes: number;
  /** They are stored in commits of about this size, since other actors' commits wait behind each. */
  readonly commitBytes: number;
}

const MiB = 1024 * 1024;

export const TREE_LIMITS: TreeLimits = {
  batchBytes: 48 * MiB,
  slice: { changes: 32_768, pages: 512, valueBytes: 2 * MiB },
  unsavedBytes: 64 * MiB,
  commitBytes: 2 * MiB,
};
