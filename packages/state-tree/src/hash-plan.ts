import { HASH_BYTES, hashPairs, hashShorts } from '@pawl/hash';
import { bitsOf, endOf, LONG, tagOf, VALUE_AT } from './leaf';
import type { Slot } from './page';

const [LEAF_PREFIX, PARENT_PREFIX] = [0x00, 0x01];

export interface TreeNode {
  /** Where its hash is, once the plan has run. */
  readonly at: number;
  /** How many rounds of hashing parents it needs. */
  readonly height: number;
  /** Whether its subtree has none, one or more. */
  readonly leaves: 0 | 1 | 2;
}

/** Holds the page of the plan that ran last, and behind that its hashes. */
let memory = new Uint8Array(0);

/**
 * Collects the nodes of one page whose hashes are needed, and then computes all those of one height at once, which is
 * several times as fast as one by one.
 */
export class HashPlan {
  private readonly empty: TreeNode;
  private size: number;
  /** These list jobs as `hashShorts` and `hashPairs` take them. Parents are listed by height. */
  private readonly values: number[] = [];
  private readonly leaves: number[] = [];
  private readonly parents: number[][] = [];

  constructor(private readonly page: Uint8Array) {
    this.size = page.length;
    this.empty = { at: this.reserve(), height: 0, leaves: 0 };
  }

  /** A slot whose stored hash is taken on trust. */
  stored({ count, start }: Slot): TreeNode {
    return count === 0 ? this.empty : { at: start, height: 0, leaves: count === 1 ? 1 : 2 };
  }

  /** The subtree at this depth that holds these leaves, which are in order. */
  subtree(leaves: readonly number[], depth: number, start = 0, end = leaves.length): TreeNode {
    if (start === end) return this.empty;
    if (start + 1 === end) return this.leaf(leaves[start] as number);
    let middle = start;
    while (middle < end && bitsOf(this.page, leaves[middle] as number, depth, 1) === 0) middle++;
    return this.join(
      this.subtree(leaves, depth + 1, start, middle),
      this.subtree(leaves, depth + 1, middle, end),
    );
  }

  /** The subtree above these neighbours, whose number is a power of two. */
  over(nodes: readonly TreeNode[], start = 0, end = nodes.length): TreeNode {
    if (start + 1 === end) return nodes[start] as TreeNode;
    const middle = (start + end) >> 1;
    return this.join(this.over(nodes, start, middle), this.over(nodes, middle, end));
  }

  /** Gives bytes that have each node's hash at its `at`. They stay so only until another plan runs. */
  run(): Uint8Array {
    if (memory.length < this.size) memory = new Uint8Array(2 * this.size);
    memory.set(this.page);
    memory.fill(0, this.empty.at, this.empty.at + HASH_BYTES);
    const view = new DataView(memory.buffer);
    hashShorts(view, this.values);
    hashPairs(LEAF_PREFIX, view, this.leaves);
    for (const jobs of this.parents) hashPairs(PARENT_PREFIX, view, jobs);
    return memory;
  }

  private reserve(): number {
    return (this.size += HASH_BYTES) - HASH_BYTES;
  }

  private leaf(leaf: number): TreeNode {
    const at = this.reserve();
    const isLong = tagOf(this.page, leaf) === LONG;
    // The hash of a short value goes where the leaf's own hash will then replace it.
    if (!isLong) this.values.push(at, leaf + VALUE_AT, endOf(this.page, leaf));
    this.leaves.push(at, leaf, isLong ? leaf + VALUE_AT : at);
    return { at, height: 0, leaves: 1 };
  }

  private join(left: TreeNode, right: TreeNode): TreeNode {
    // A subtree with one leaf has that leaf's hash.
    if (left.leaves + right.leaves < 2) return left.leaves === 1 ? left : right;
    const [at, below] = [this.reserve(), Math.max(left.height, right.height)];
    (this.parents[below] ??= []).push(at, left.at, right.at);
    return { at, height: below + 1, leaves: 2 };
  }
}
