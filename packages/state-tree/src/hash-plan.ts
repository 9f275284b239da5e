import { copyHash, HASH_BYTES, hashEach, hashRows } from '@pawl/hash';
import { toHex } from '@pawl/protocol';
import { bitsOf, endOf, LONG, MAX_SHORT_BYTES, tagOf, VALUE_AT } from './leaf';
import type { StoredSlot } from './page';

const [LEAF_PREFIX, PARENT_PREFIX] = [0x00, 0x01];
const PAIR_BYTES = 2 * HASH_BYTES;

/** A node of the tree, by its number in a plan. */
export type TreeNode = number;
export const EMPTY: TreeNode = 0;

/**
 * Collects the nodes whose hashes are needed, and then computes all those of one height at once, which is several
 * times as fast as one by one. Leaves and stored hashes are given by their offsets in `bytes`.
 */
export class HashPlan {
  /** A stored hash has height 0 here, whatever lies below it. */
  private readonly heights: number[] = [0];
  private readonly isLeaf: boolean[] = [false];
  /** These two hold a node and an offset, again and again. */
  private readonly stored: number[] = [];
  private readonly leaves: number[] = [];
  /** By height: a node, its left child and its right child, again and again. */
  private readonly parents: number[][] = [];
  private hashes = new DataView(new ArrayBuffer(0));

  constructor(private readonly bytes: Uint8Array) {}

  /** A slot as it is stored, with its hash taken on trust. */
  slot({ hashAt, leaves }: StoredSlot): TreeNode {
    if (hashAt === null) return EMPTY;
    const node = this.add(0, leaves.length === 1);
    this.stored.push(node, hashAt);
    return node;
  }

  /** The subtree at this depth that holds these leaves, which are in order. */
  subtree(leaves: readonly number[], depth: number, start = 0, end = leaves.length): TreeNode {
    if (start === end) return EMPTY;
    if (start + 1 === end) {
      const node = this.add(0, true);
      this.leaves.push(node, leaves[start] as number);
      return node;
    }
    let middle = start;
    while (middle < end && bitsOf(this.bytes, leaves[middle] as number, depth, 1) === 0) middle++;
    return this.join(
      this.subtree(leaves, depth + 1, start, middle),
      this.subtree(leaves, depth + 1, middle, end),
    );
  }

  /** The subtree above these neighbours, whose number is a power of two. */
  over(nodes: readonly TreeNode[], start = 0, end = nodes.length): TreeNode {
    if (start + 1 === end) return nodes[start] as TreeNode;
    const middle = (start + end) / 2;
    return this.join(this.over(nodes, start, middle), this.over(nodes, middle, end));
  }

  /** Computes every hash. No node can be added after this. */
  run(): void {
    const { bytes, stored, leaves } = this;
    const hashes = (this.hashes = new DataView(new ArrayBuffer(this.heights.length * HASH_BYTES)));
    const source = viewOf(bytes);
    for (let i = 0; i < stored.length; i += 2)
      copy(source, stored[i + 1] as number, hashes, (stored[i] as number) * HASH_BYTES);
    this.keep(hashRows(LEAF_PREFIX, this.leafRows(source), PAIR_BYTES), leaves, 2);
    this.parents.forEach((triples) => {
      const rows = new Uint8Array((triples.length / 3) * PAIR_BYTES);
      const target = viewOf(rows);
      for (let i = 0, at = 0; i < triples.length; i += 3, at += PAIR_BYTES) {
        copy(hashes, (triples[i + 1] as number) * HASH_BYTES, target, at);
        copy(hashes, (triples[i + 2] as number) * HASH_BYTES, target, at + HASH_BYTES);
      }
      this.keep(hashRows(PARENT_PREFIX, rows, PAIR_BYTES), triples, 3);
    });
  }

  hex(node: TreeNode): string {
    return toHex(new Uint8Array(this.hashes.buffer, node * HASH_BYTES, HASH_BYTES));
  }

  /** Gives a function that copies a node's hash. */
  copier(): (node: TreeNode, target: Uint8Array, at: number) => void {
    const hashes = new Uint8Array(this.hashes.buffer);
    return (node, target, at) => copyHash(hashes, node * HASH_BYTES, target, at);
  }

  private add(height: number, isLeaf: boolean): TreeNode {
    this.isLeaf.push(isLeaf);
    return this.heights.push(height) - 1;
  }

  /** A subtree with one leaf has that leaf's hash. */
  private join(left: TreeNode, right: TreeNode): TreeNode {
    if (left === EMPTY && (right === EMPTY || this.isLeaf[right])) return right;
    if (right === EMPTY && this.isLeaf[left]) return left;
    const height = Math.max(this.heights[left] as number, this.heights[right] as number) + 1;
    const node = this.add(height, false);
    (this.parents[height] ??= []).push(node, left, right);
    return node;
  }

  /** For each leaf, the hash of its key and the hash of its value. */
  private leafRows(source: DataView): Uint8Array {
    const { bytes, leaves } = this;
    const count = leaves.length / 2;
    const values = new Uint8Array(count * MAX_SHORT_BYTES);
    const starts = [0];
    for (let i = 1, at = 0; i < leaves.length; i += 2) {
      const leaf = leaves[i] as number;
      if (tagOf(bytes, leaf) === LONG) continue;
      for (let from = leaf + VALUE_AT, end = endOf(bytes, leaf); from < end;)
        values[at++] = bytes[from++] as number;
      starts.push(at);
    }
    const valueHashes = viewOf(hashEach({ bytes: values, count: starts.length - 1, starts, skip: 0 }));
    const rows = new Uint8Array(count * PAIR_BYTES);
    const target = viewOf(rows);
    for (let i = 1, at = 0, short = 0; i < leaves.length; i += 2, at += PAIR_BYTES) {
      const leaf = leaves[i] as number;
      copy(source, leaf, target, at);
      if (tagOf(bytes, leaf) === LONG) copy(source, leaf + VALUE_AT, target, at + HASH_BYTES);
      else copy(valueHashes, HASH_BYTES * short++, target, at + HASH_BYTES);
    }
    return rows;
  }

  private keep(packed: Uint8Array, list: readonly number[], stride: number): void {
    const source = viewOf(packed);
    for (let i = 0, from = 0; i < list.length; i += stride, from += HASH_BYTES)
      copy(source, from, this.hashes, (list[i] as number) * HASH_BYTES);
  }
}

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Copies one hash, four bytes at a time. */
function copy(source: DataView, from: number, target: DataView, at: number): void {
  for (let i = 0; i < HASH_BYTES; i += 4) target.setInt32(at + i, source.getInt32(from + i, true), true);
}
