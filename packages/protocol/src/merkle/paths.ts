/** The node over the leaves from `start` up to, and without, `end`. */
export interface Subtree {
  readonly start: number;
  readonly end: number;
}

/** RFC 6962's PATH: the siblings of the nodes above a leaf, from the leaf up. */
export function inclusionPath(index: number, size: number): Subtree[] {
  const path: Subtree[] = [];
  for (let node = { start: 0, end: size }; node.end - node.start > 1;) {
    const [left, right] = childrenOf(node);
    path.unshift(index < left.end ? right : left);
    node = index < left.end ? left : right;
  }
  return path;
}

/**
 * RFC 6962's PROOF, for 0 < from <= to: the highest node that ends at `from`, then the siblings of the nodes
 * above it. That first node is left out when it is the old root, which the verifier has.
 */
export function consistencyPath(from: number, to: number): Subtree[] {
  const path: Subtree[] = [];
  let node = { start: 0, end: to };
  while (node.end !== from) {
    const [left, right] = childrenOf(node);
    path.unshift(from <= left.end ? right : left);
    node = from <= left.end ? left : right;
  }
  return node.start === 0 ? path : [node, ...path];
}

/** The complete subtrees that make up a node, the largest first. */
export function peaksOf({ start, end }: Subtree): Subtree[] {
  if (start === end) return [];
  const split = start + largestPowerOfTwoBelow(end - start + 1);
  return [{ start, end: split }, ...peaksOf({ start: split, end })];
}

function childrenOf({ start, end }: Subtree): [Subtree, Subtree] {
  const split = start + largestPowerOfTwoBelow(end - start);
  return [
    { start, end: split },
    { start: split, end },
  ];
}

function largestPowerOfTwoBelow(limit: number): number {
  let power = 1;
  while (power * 2 < limit) power *= 2;
  return power;
}
