import { createHash } from 'node:crypto';
import fc from 'fast-check';
import * as p from '../index';

// The oracle: RFC 6962, section 2.1, as written there, sharing no code with the package.
const sha = (...parts) => parts.reduce((h, part) => h.update(part), createHash('sha256')).digest('hex');
const leaf = (entry) => sha(Buffer.of(0), entry);
const node = (left, right) => sha(Buffer.of(1), Buffer.from(left + right, 'hex'));
const split = (n) => 2 ** ((n - 1).toString(2).length - 1);

function oracle(leafAt, keyOf = (start, n) => `${start}+${n}`) {
  const known = new Map();
  function mth(start, n) {
    if (n <= 1) return n === 0 ? sha() : leafAt(start);
    const [key, k] = [keyOf(start, n), split(n)];
    if (!known.has(key)) known.set(key, node(mth(start, k), mth(start + k, n - k)));
    return known.get(key);
  }
  function path(m, start, n) {
    if (n === 1) return [];
    const k = split(n);
    return m < k
      ? [...path(m, start, k), mth(start + k, n - k)]
      : [...path(m - k, start + k, n - k), mth(start, k)];
  }
  function subproof(m, start, n, whole) {
    if (m === n) return whole ? [] : [mth(start, n)];
    const k = split(n);
    return m <= k
      ? [...subproof(m, start, k, whole), mth(start + k, n - k)]
      : [...subproof(m - k, start + k, n - k, false), mth(start, k)];
  }
  async function readTile(level, index, width) {
    const span = 256 ** level;
    const hashes = Array.from({ length: width }, (_, i) => mth((index * 256 + i) * span, span));
    return Buffer.from(hashes.join(''), 'hex');
  }
  return {
    mth,
    readTile,
    head: (size) => ({ size, root: mth(0, size) }),
    inclusion: (index, size) => path(index, 0, size),
    consistency: (from, to) => subproof(from, 0, to, true),
  };
}

const SIZE = 66_000; // Enough for a tile of level 2.
const ids = Buffer.from(Array.from({ length: SIZE }, (_, i) => sha(String(i))).join(''), 'hex');
const idsOf = (start, end) => ids.subarray(32 * start, 32 * end);
const tree = oracle((i) => leaf(idsOf(i, i + 1)));
const flip = (hash) => (hash[0] === '0' ? '1' : '0') + hash.slice(1);

/** Every proof that differs from this one by one wrong, missing or added hash. */
const mutationsOf = (proof) => [
  ...proof.map((hash, i) => proof.with(i, flip(hash))),
  ...proof.map((hash, i) => proof.with(i, hash.slice(2))),
  ...proof.map((_, i) => proof.toSpliced(i, 1)),
  [...proof, sha()],
  [sha(), ...proof],
];

async function expectProofs(known, index, size) {
  const inclusion = await p.inclusionProof(index, size, known.readTile);
  expect(inclusion).toEqual(known.inclusion(index, size));
  p.verifyInclusion(known.mth(index, 1), index, known.head(size), inclusion);
  const consistency = await p.consistencyProof(index + 1, size, known.readTile);
  expect(consistency).toEqual(known.consistency(index + 1, size));
  p.verifyConsistency(known.head(index + 1), known.head(size), consistency);
  expect(await p.rootAt(size, known.readTile)).toBe(known.mth(0, size));
}

describe('the frontier', () => {
  it('has the root and the tile entries of the plain tree, however the ids are cut into runs', () => {
    const cuts = fc.sample(fc.nat(SIZE), { seed: 1, numRuns: 40 });
    let frontier = p.EMPTY_FRONTIER;
    const entries = [];
    for (const end of [...cuts, 0, 255, 256, 65_536, SIZE].sort((a, b) => a - b)) {
      const step = p.appendIds(JSON.parse(JSON.stringify(frontier)), idsOf(frontier.size, end));
      frontier = step.frontier;
      entries.push(...step.tileHashes);
      expect(p.rootOf(frontier)).toBe(tree.mth(0, end));
    }
    const expected = (level, count) =>
      Array.from({ length: count }, (_, index) => ({
        level,
        index,
        hash: tree.mth(index * 256 ** level, 256 ** level),
      }));
    expect(entries.sort((a, b) => a.level - b.level)).toEqual([...expected(1, 257), ...expected(2, 1)]);
  });

  it('agrees with merkleRoot, for bytes and for text', () => {
    for (let size = 0; size < 20; size++) {
      const texts = Array.from({ length: size }, (_, i) => `é${i}`);
      const expected = oracle((i) => leaf(texts[i])).mth(0, size);
      expect([p.merkleRoot(texts), p.merkleRoot(texts.map(p.toUtf8))]).toEqual([expected, expected]);
    }
  });
});

describe('proofs', () => {
  it("are the RFC's in every small tree", async () => {
    for (let size = 1; size <= 20; size++) for (let i = 0; i < size; i++) await expectProofs(tree, i, size);
  });

  it("are the RFC's across tiles", async () => {
    const sizes = fc.oneof(fc.constantFrom(256, 257, 512, 65_536, 65_537), fc.integer({ min: 1, max: SIZE }));
    await fc.assert(
      fc.asyncProperty(sizes, fc.nat(), (size, n) => expectProofs(tree, n % size, size)),
      { seed: 2, numRuns: 60 },
    );
  });

  it.each([2 ** 32, 2 ** 40, 2 ** 52])('and the frontier hold around size %d', async (edge) => {
    // One odd leaf among equal ones, so that the oracle can afford the size and sides still matter.
    const odd = edge - 2;
    const huge = oracle(
      (i) => leaf(idsOf(+(i === odd), +(i === odd) + 1)),
      (start, n) => (start <= odd && odd < start + n ? `${start}+${n}` : n),
    );
    for (const index of [5, odd, edge + 1]) await expectProofs(huge, index, edge + 300);
    const run = Buffer.concat([1, 0, 0].map((i) => idsOf(i, i + 1)));
    const { frontier, tileHashes } = p.appendIds(await p.frontierAt(odd, huge.readTile), run);
    expect(p.rootOf(frontier)).toBe(huge.mth(0, edge + 1));
    expect(tileHashes[0]).toEqual({ level: 1, index: edge / 256 - 1, hash: huge.mth(edge - 256, 256) });
  });

  it('of inclusion fail after any one change', () => {
    for (const [index, size] of [
      [0, 1],
      [0, 8],
      [5, 7],
      [6, 7],
      [300, 1000],
    ]) {
      const [hash, head, proof] = [tree.mth(index, 1), tree.head(size), tree.inclusion(index, size)];
      const attempts = [
        ...mutationsOf(proof).map((changed) => [hash, index, head, changed]),
        ...[index + 1, index - 1, index + 0.5, index + 2 ** 32, NaN].map((other) => [
          hash,
          other,
          head,
          proof,
        ]),
        [flip(hash), index, head, proof],
        [hash, index, { size, root: flip(head.root) }, proof],
        [hash, index, { ...head, size: 2 * size + 1 }, proof],
        [hash, index, head, null],
      ];
      for (const attempt of attempts)
        expect(() => p.verifyInclusion(...attempt)).toThrow(p.VerificationError);
    }
  });

  it('of consistency fail after any one change', () => {
    for (const [from, to] of [
      [1, 2],
      [4, 8],
      [3, 7],
      [6, 6],
      [300, 1000],
    ]) {
      const [older, newer, proof] = [tree.head(from), tree.head(to), tree.consistency(from, to)];
      const attempts = [
        ...mutationsOf(proof).map((changed) => [older, newer, changed]),
        [{ ...older, root: flip(older.root) }, newer, proof],
        [older, { ...newer, root: flip(newer.root) }, proof],
        [{ ...older, size: to + 1 }, newer, proof],
        [{ ...older, size: 0 }, newer, []],
      ];
      for (const attempt of attempts)
        expect(() => p.verifyConsistency(...attempt)).toThrow(p.VerificationError);
    }
  });

  it('from the empty tree are empty, and count for nothing', async () => {
    expect(await p.consistencyProof(0, 9, tree.readTile)).toEqual([]);
    expect(() => p.verifyConsistency(tree.head(0), tree.head(9), [])).toThrow('shows nothing');
  });

  it('are refused outside the tree, and from a short tile', async () => {
    await expect(p.inclusionProof(3, 3, tree.readTile)).rejects.toMatchObject({ code: 'invalid' });
    await expect(p.consistencyProof(4, 3, tree.readTile)).rejects.toMatchObject({ code: 'invalid' });
    await expect(p.rootAt(3, async () => new Uint8Array(64))).rejects.toThrow('too few for 3 hashes');
  });
});
