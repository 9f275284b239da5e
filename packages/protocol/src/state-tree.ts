// The sparse Merkle tree of ICS 23's SmtSpec. A key's path is the bits of its SHA-256, from the highest, and 0 is left.
import { sha256Hex } from './digest';
import { fromHex, isHash } from './encoding';
import { mustHold } from './errors';
import { ZERO_HASH } from './ids';
import type { StatePath } from './schemas/proofs';

export const EMPTY_SUBTREE = ZERO_HASH;
const PATH_BITS = 256;

export interface StateLeaf {
  readonly keyHash: string;
  readonly valueHash: string;
}

export function stateLeafHash({ keyHash, valueHash }: StateLeaf): string {
  return sha256Hex(fromHex(`00${keyHash}${valueHash}`));
}

export function stateParentHash(left: string, right: string): string {
  return sha256Hex(fromHex(`01${left}${right}`));
}

export function goesRight(keyHash: string, depth: number): boolean {
  return (Number.parseInt(keyHash.charAt(depth >> 2), 16) & (8 >> (depth % 4))) !== 0;
}

/** Throws unless the path puts this value under the key in the tree with this root. A null value is an absent key. */
export function verifyStatePath(
  key: string | Uint8Array,
  value: string | Uint8Array | null,
  { siblings, other }: StatePath,
  root: string,
): void {
  mustHold(Array.isArray(siblings as unknown), 'the proof has no list of siblings');
  mustHold(siblings.length <= PATH_BITS, `the proof has more than ${PATH_BITS} siblings`);
  const keyHash = sha256Hex(key);
  mustHold(value === null || other === null, 'the proof of a value must have null as its other leaf');
  let node =
    value === null
      ? endOfAbsentPath(keyHash, other, siblings.length)
      : stateLeafHash({ keyHash, valueHash: sha256Hex(value) });
  for (const [i, sibling] of siblings.entries()) {
    mustHold(isHash(sibling), `sibling ${i} of the proof is not a hash`);
    const isRight = goesRight(keyHash, siblings.length - 1 - i);
    node = isRight ? stateParentHash(sibling, node) : stateParentHash(node, sibling);
  }
  mustHold(node === root, "the proof's key, value and siblings do not lead to its state root");
}

function endOfAbsentPath(keyHash: string, other: StateLeaf | null, depth: number): string {
  if (other === null) return EMPTY_SUBTREE;
  mustHold(isHash(other?.keyHash) && isHash(other.valueHash), 'the other leaf of the proof is malformed');
  mustHold(other.keyHash !== keyHash, "the other leaf is the key's own, so the key is not absent");
  for (let bit = 0; bit < depth; bit++)
    mustHold(
      goesRight(other.keyHash, bit) === goesRight(keyHash, bit),
      "the other leaf is not on the key's path",
    );
  return stateLeafHash(other);
}
