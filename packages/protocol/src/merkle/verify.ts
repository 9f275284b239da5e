import type { Digest } from '@pawl/hash';
import { digestFromHex, digestToHex } from '../digest';
import { isCount, isHash } from '../encoding';
import { mustHold } from '../errors';
import { parentDigest } from './nodes';
import { consistencyPath, inclusionPath, type Subtree } from './paths';

export interface TreeHead {
  readonly size: number;
  readonly root: string;
}

/** Throws unless the proof puts this leaf hash at `index` of the tree. */
export function verifyInclusion(leaf: string, index: number, tree: TreeHead, proof: readonly string[]): void {
  const claim = `index ${index} in the tree of size ${tree.size}`;
  mustHold(isCount(index) && isCount(tree.size) && index < tree.size, `there is no ${claim}`);
  mustHold(isHash(leaf), 'the leaf is not a hash');
  let node = digestFromHex(leaf);
  for (const { start, hash } of pairUp(inclusionPath(index, tree.size), proof))
    node = start > index ? parentDigest(node, hash) : parentDigest(hash, node);
  mustHold(digestToHex(node) === tree.root, `the proof does not put this entry at ${claim}`);
}

/** Throws unless the proof shows that `newer` begins with all the entries of `older`. */
export function verifyConsistency(older: TreeHead, newer: TreeHead, proof: readonly string[]): void {
  const failure = `the tree of size ${newer.size} does not extend the tree of size ${older.size}`;
  mustHold(isCount(older.size) && isCount(newer.size) && older.size <= newer.size, failure);
  mustHold(older.size > 0, 'a proof from the empty tree shows nothing, since every tree extends it');
  if (older.size === newer.size) {
    pairUp([], proof);
    mustHold(older.root === newer.root, failure);
    return;
  }
  mustHold(isHash(older.root), 'the older root is not a hash');
  let oldNode = digestFromHex(older.root);
  let newNode = oldNode;
  for (const { end, hash } of pairUp(consistencyPath(older.size, newer.size), proof)) {
    if (end === older.size) oldNode = newNode = hash;
    else if (end > older.size) newNode = parentDigest(newNode, hash);
    else [oldNode, newNode] = [parentDigest(hash, oldNode), parentDigest(hash, newNode)];
  }
  mustHold(digestToHex(oldNode) === older.root && digestToHex(newNode) === newer.root, failure);
}

function pairUp(path: readonly Subtree[], proof: readonly string[]): (Subtree & { hash: Digest })[] {
  mustHold(Array.isArray(proof) && proof.length === path.length, `the proof must have ${path.length} hashes`);
  return path.map((subtree, i) => {
    const hash: unknown = proof[i];
    mustHold(isHash(hash), `item ${i} of the proof is not a hash`);
    return { ...subtree, hash: digestFromHex(hash) };
  });
}
