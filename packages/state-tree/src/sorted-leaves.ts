import { EMPTY_SUBTREE, goesRight, stateLeafHash, stateParentHash, type StateLeaf } from '@pawl/protocol';

interface Subtree {
  readonly hash: string;
  /** The depth of its top node, which has two children. Null for a lone leaf, whose hash is the same at any depth. */
  readonly depth: number | null;
  /** The path of its first leaf. */
  readonly keyHash: string;
  /** How many bits of that path it shares with the subtree before it. */
  readonly sharedBits: number;
}

/**
 * Computes a root from all leaves in the order of their key hashes, in constant memory. It shares no code with the
 * pages, so replay can use each to check the other.
 */
export class SortedLeaves {
  private readonly subtrees: Subtree[] = [];
  private lastKeyHash: string | null = null;

  add(leaf: StateLeaf): void {
    const { keyHash } = leaf;
    const sharedBits = this.lastKeyHash === null ? -1 : sharedBitsOf(this.lastKeyHash, keyHash);
    this.joinBelow(sharedBits);
    this.subtrees.push({ hash: stateLeafHash(leaf), depth: null, keyHash, sharedBits });
    this.lastKeyHash = keyHash;
  }

  /** No leaf may be added after this. */
  root(): string {
    this.joinBelow(-1);
    const [all] = this.subtrees;
    return all ? hashAtDepth(all, 0) : EMPTY_SUBTREE;
  }

  /** Joins the last subtrees that meet below this depth, since no later leaf can come between them. */
  private joinBelow(limit: number): void {
    const { subtrees } = this;
    while ((subtrees.at(-1)?.sharedBits ?? limit) > limit) {
      const [left, right] = subtrees.splice(-2) as [Subtree, Subtree];
      const depth = right.sharedBits;
      const hash = stateParentHash(hashAtDepth(left, depth + 1), hashAtDepth(right, depth + 1));
      subtrees.push({ ...left, hash, depth });
    }
  }
}

function hashAtDepth({ hash, depth, keyHash }: Subtree, wanted: number): string {
  for (let above = (depth ?? wanted) - 1; above >= wanted; above--)
    hash = goesRight(keyHash, above)
      ? stateParentHash(EMPTY_SUBTREE, hash)
      : stateParentHash(hash, EMPTY_SUBTREE);
  return hash;
}

function sharedBitsOf(before: string, after: string): number {
  if (before >= after) throw new RangeError('leaves must come in the order of their key hashes');
  let bits = 0;
  while (goesRight(before, bits) === goesRight(after, bits)) bits++;
  return bits;
}
