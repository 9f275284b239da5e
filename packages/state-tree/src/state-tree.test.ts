import { canonicalJson, sha256Hex, verifyStatePath } from '@pawl/protocol';
import fc from 'fast-check';
import { naiveStateTree } from '../../protocol/src/fixtures/naive-state-tree';
import vectors from '../../protocol/src/fixtures/proof-vectors.json';
import { checkTree } from './check';
import { provePath } from './prove';
import { SliceReader } from './slice';
import { SortedLeaves } from './sorted-leaves';
import { putEmptyTree, putManifest, readPages, writesOfEdit } from './stored';
import { TREE_LIMITS, updateTree } from './update';

const TINY = { batchBytes: 4000, slice: { changes: 9, pages: 2, valueBytes: 100 } };
const naiveRoot = (writes) =>
  naiveStateTree(Object.fromEntries(Array.from(writes, ([key, json]) => [key, JSON.parse(json)]))).root;
const hex = (bytes) => Buffer.from(bytes).toString('hex');

/** A tree in a Map. */
function newTree() {
  const rows = new Map();
  const edits = [];
  const write = (writes) =>
    writes.forEach(({ kind, key, value }) =>
      kind === 'put' ? rows.set(hex(key), Buffer.from(value)) : rows.delete(hex(key)),
    );
  const reader = {
    getMany: async (keys) => keys.map((key) => rows.get(hex(key)) ?? null),
    async *scan() {
      for (const [key, value] of rows) yield { key: Buffer.from(key, 'hex'), value };
    },
  };
  write([
    putEmptyTree('main'),
    putManifest('main', { block: -1, end: 0, reach: -1, scan: null, root: null }),
  ]);
  function update(writes, limits = TREE_LIMITS, commitsLeft = Infinity) {
    // Every other read is slow, so that it comes after the commit that was begun before it.
    let reads = 0;
    const slices = new SliceReader(async (paths) => {
      for (let turns = 3 * (reads++ % 2); turns > 0; turns--) await new Promise(setImmediate);
      return readPages(reader, 'main', paths);
    });
    const store = {
      readSlice: (request) => slices.read(request),
      async commit(edit) {
        // Not at once, so that a read which does not wait for it would be wrong.
        await new Promise(setImmediate);
        if (commitsLeft-- <= 0) throw new Error('crashed');
        edits.push(edit);
        write(writesOfEdit('main', edit));
      },
    };
    return updateTree(
      store,
      (async function* () {
        for (const [key, json] of writes) {
 const [bytes, middle] = [Buffer.from(key + json), Buffer.byteLength(key)];
 yield (batch) => batch.add(bytes, 0, middle, middle, bytes.length);
}
      })(),
      limits,
    );
  }
  return {
    rows,
    edits,
    update,
    prove: (key) => provePath(reader, 'main', key),
    check: () => checkTree(reader, 'main'),
  };
}

/** Keys whose hashes begin alike, so that a few of them fill pages three levels deep. */
const CROWDED = [];
for (let n = 0; CROWDED.length < 40; n++)
  if (sha256Hex(`crowd ${n}`).startsWith('abc')) CROWDED.push(`crowd ${n}`);
for (let n = 0; CROWDED.length < 70; n++)
  if (sha256Hex(`near ${n}`).startsWith('a8')) CROWDED.push(`near ${n}`);
const KEYS = [...CROWDED, '', 'é', '\u{1F600}', 'a\tb', ...Array.from({ length: 20 }, (_, n) => `key ${n}`)];

// 32 bytes is the longest value that a leaf holds whole.
const VALUES = [
  '1',
  '{}',
  ...[29, 30, 31, 200].map((length) => `"${'x'.repeat(length)}"`),
  `"${'é'.repeat(16)}"`,
];
const round = fc
  .integer({ min: 0, max: 10 })
  .chain((removals) =>
    fc.array(
      fc.tuple(
        fc.constantFrom(...KEYS),
        fc.oneof(
          { arbitrary: fc.constant('null'), weight: removals },
          { arbitrary: fc.constantFrom(...VALUES), weight: 10 - removals },
        ),
      ),
      { maxLength: 200, size: 'max' },
    ),
  );

test.each(vectors.stateTrees.map((each, i) => [i, each]))(
  'tree %i of the vectors has its root and proofs',
  async (_, { state, root, proofs }) => {
    const tree = newTree();
    expect(await tree.update(Object.entries(state).map(([key, value]) => [key, canonicalJson(value)]))).toBe(
      root,
    );
    for (const { key, value, siblings, other } of proofs)
      expect(await tree.prove(key)).toEqual({
        json: value === null ? null : canonicalJson(value),
        siblings,
        other,
      });
  },
);

test('through sets, deletes and crashes, the tree is the naive one, and its rows depend only on the state', async () => {
  const seen = new Set();
  const step = fc.record({
    writes: round,
    limits: fc.constantFrom(TINY, TREE_LIMITS),
    crashAfter: fc.option(fc.nat(6)),
  });
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 6, size: 'max' }),
    async (steps) => {
      const [tree, state] = [newTree(), new Map()];
      for (const { writes, limits, crashAfter } of steps) {
        if (crashAfter !== null) {
          await tree.update(writes, TINY, crashAfter).catch(() => seen.add('a crash'));
          await tree.check();
        }
        const root = await tree.update(writes, limits);
        for (const [key, json] of writes) void (json === 'null' ? state.delete(key) : state.set(key, json));
        expect([root, await tree.check()]).toEqual(Array(2).fill(naiveRoot(state)));
        for (const key of KEYS.filter((_, i) => i % 5 === writes.length % 5)) {
          const { json, ...path } = await tree.prove(key);
          expect(json).toBe(state.get(key) ?? null);
          verifyStatePath(key, json, path, root);
        }
      }
      const fresh = newTree();
      await fresh.update([...state]);
      expect(Object.fromEntries(tree.rows)).toEqual(Object.fromEntries(fresh.rows));
      for (const { pages } of tree.edits)
        for (const [path, page] of pages)
          seen.add(`a page of level ${path.length} ${page ? 'written' : 'removed'}`);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'a crash',
      'a page of level 2 written',
      'a page of level 2 removed',
      'a page of level 1 removed',
    ]),
  );
});

test('the root of sorted leaves is the naive one', () => {
  const property = fc.property(fc.subarray(KEYS), (keys) => {
    const sorted = new SortedLeaves();
    for (const keyHash of keys.map((key) => sha256Hex(key)).sort())
      sorted.add({ keyHash, valueHash: sha256Hex('1') });
    expect(sorted.root()).toBe(naiveRoot(keys.map((key) => [key, '1'])));
  });
  fc.assert(property, { seed: 1, examples: [[[]], [['é']], [CROWDED.slice(0, 2)]] });
});

test('a large update is cut into commits of bounded size, and an emptied tree leaves one page', async () => {
  const tree = newTree();
  const state = Array.from({ length: 20_000 }, (_, n) => [`account/${n}`, String(n)]);
  expect(await tree.update(state)).toBe(naiveRoot(state));
  tree.edits.length = 0;
  await tree.update(
    state.map(([key]) => [key, 'null']),
    { ...TREE_LIMITS, slice: { ...TREE_LIMITS.slice, pages: 4 } },
  );
  expect(Math.max(...tree.edits.map(({ pages }) => pages.size))).toBeLessThanOrEqual(1 + 4 + 4);
  expect(tree.rows).toEqual(newTree().rows);
});

describe('a check finds', () => {
  const isLongValue = (key) => key.startsWith(hex('\x13main\0v'));
  const isDeepPage = (key) => key.startsWith(hex('\x13main\0p')) && key.length === 2 * 9;
  const flipLast = (rows, key) => (rows.get(key)[rows.get(key).length - 1] ^= 1);
  test.each([
    ['lacks a page', isDeepPage, (rows, key) => rows.delete(key)],
    ['has a wrong hash', isDeepPage, flipLast],
    ['has a malformed page', isDeepPage, (rows, key) => rows.set(key, rows.get(key).subarray(0, -40))],
    ['lacks a value', isLongValue, (rows, key) => rows.delete(key)],
    ['has a wrong value', isLongValue, flipLast],
    ['has a row that belongs to no key', isLongValue, (rows, key) => rows.set(`${key}00`, rows.get(key))],
  ])('that a tree %s', async (problem, isChosen, harm) => {
    const tree = newTree();
    await tree.update(KEYS.map((key, i) => [key, VALUES[i % VALUES.length]]));
    harm(tree.rows, [...tree.rows.keys()].find(isChosen));
    await expect(tree.check()).rejects.toThrow(problem);
  });
});
