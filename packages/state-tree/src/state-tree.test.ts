import { canonicalJson, sha256Hex, verifyStatePath } from '@pawl/protocol';
import fc from 'fast-check';
import { naiveStateTree } from '../../protocol/src/fixtures/naive-state-tree';
import vectors from '../../protocol/src/fixtures/proof-vectors.json';
import { CachedTree } from './cached-tree';
import { checkTree } from './check';
import { TREE_LIMITS } from './limits';
import { provePath } from './prove';
import { SliceReader } from './slice';
import { SortedLeaves } from './sorted-leaves';
import { updateTree } from './update';

const TINY = {
  batchBytes: 4000,
  slice: { changes: 9, pages: 2, valueBytes: 100 },
  unsavedBytes: 8000,
  commitBytes: 300,
};
const MANIFEST = { block: -1, end: 0, reach: -1, scan: null, root: null };
const { signal } = new AbortController();

const naiveRoot = (writes) =>
  naiveStateTree(Object.fromEntries(Array.from(writes, ([key, json]) => [key, JSON.parse(json)]))).root;
const hex = (bytes) => Buffer.from(bytes).toString('hex');

/** A journal in a Map, which fails once `commitsLeft` are used up. */
function newDisk() {
  const disk = { rows: new Map(), commits: [], commitsLeft: Infinity };
  const view = {
    getMany: async (keys) => keys.map((key) => disk.rows.get(hex(key)) ?? null),
    async *scan() {
      for (const [key, value] of disk.rows) yield { key: Buffer.from(key, 'hex'), value };
    },
  };
  function append({ writes }) {
    if (disk.commitsLeft-- <= 0) throw new Error('crashed');
    disk.commits.push(writes);
    for (const { kind, key, value } of writes)
      void (kind === 'put' ? disk.rows.set(hex(key), Buffer.from(value)) : disk.rows.delete(hex(key)));
  }
  const journal = { read: (use) => use(view), append, settled: () => new Promise(setImmediate) };
  return Object.assign(disk, { view, journal, check: () => checkTree(view, 'main') });
}

async function openTree(disk = newDisk(), limits = TREE_LIMITS) {
  const tree = new CachedTree(disk.journal, 'main', limits);
  await tree.load(() => MANIFEST, signal);
  async function* feedsOf(writes) {
    for (const [key, json] of writes) {
      const [bytes, middle] = [Buffer.from(key + json), Buffer.byteLength(key)];
      yield (batch) => batch.add(bytes, 0, middle, middle, bytes.length);
    }
  }
  function update(writes) {
    // Every other read is slow, so that it comes after the commit that was begun with it.
    let reads = 0;
    const slices = new SliceReader(async (paths) => {
      if (reads++ % 2 === 1) await new Promise(setImmediate);
      return tree.readPages(paths);
    });
    const store = {
      readSlice: (request) => slices.read(request),
      commit: (edit) => tree.change(MANIFEST, signal, edit),
    };
    return updateTree(store, feedsOf(writes), limits);
  }
  return { disk, update, save: () => tree.save(signal), version: () => tree.versionIn(disk.view) };
}

async function savedTreeOf(writes) {
  const tree = await openTree();
  await tree.update(writes);
  await tree.save();
  return tree.disk;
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
    const tree = await openTree();
    expect(await tree.update(Object.entries(state).map(([key, value]) => [key, canonicalJson(value)]))).toBe(
      root,
    );
    for (const { key, value, siblings, other } of proofs)
      expect(await provePath(tree.version(), key)).toEqual({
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
    savesMeanwhile: fc.boolean(),
    crashAfter: fc.option(fc.nat(8), { freq: 2 }),
  });
  const limits = fc.constantFrom(TINY, { ...TINY, unsavedBytes: Infinity }, TREE_LIMITS);
  const property = fc.asyncProperty(
    limits,
    fc.array(step, { minLength: 1, maxLength: 6, size: 'max' }),
    async (limits, steps) => {
      const [disk, state] = [newDisk(), new Map()];
      let tree = await openTree(disk, limits);
      let unsaved = [];
      for (const { writes, savesMeanwhile, crashAfter } of steps) {
        const [root] = await Promise.all([tree.update(writes), savesMeanwhile && tree.save()]);
        unsaved = [...(savesMeanwhile ? [] : unsaved), ...writes];
        for (const [key, json] of writes) void (json === 'null' ? state.delete(key) : state.set(key, json));
        expect(root).toBe(naiveRoot(state));
        for (const key of KEYS.filter((_, i) => i % 5 === writes.length % 5)) {
          const { json, ...path } = await provePath(tree.version(), key);
          expect(json).toBe(state.get(key) ?? null);
          verifyStatePath(key, json, path, root);
        }
        if (crashAfter === null) continue;
        disk.commitsLeft = crashAfter;
        await tree.save().catch(() => seen.add(crashAfter > 1 && 'a crash between two steps'));
        disk.commitsLeft = Infinity;
        await disk.check();
        tree = await openTree(disk, limits);
        expect(await tree.update(unsaved)).toBe(root);
      }
      await tree.save();
      expect(await disk.check()).toBe(naiveRoot(state));
      expect(Object.fromEntries(disk.rows)).toEqual(Object.fromEntries((await savedTreeOf([...state])).rows));
      for (const { kind, key } of disk.commits.flat())
        seen.add(`${kind} ${key.toString('latin1', 6, 7)}, level ${key.length - 7}`);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'a crash between two steps',
      'put p, level 2',
      'delete p, level 2',
      'delete p, level 1',
    ]),
  );
});

test('a version stays as it was while the tree changes', async () => {
  const tree = await openTree();
  await tree.update([['a', VALUES.at(-1)]]);
  const before = tree.version();
  await tree.update([['a', '2']]);
  expect(await provePath(before, 'a')).toMatchObject({ json: VALUES.at(-1) });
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

test('a large change is saved in small commits, each of which leaves a whole tree, and an emptied tree leaves one page', async () => {
  const tree = await openTree(newDisk(), { ...TREE_LIMITS, commitBytes: 100_000 });
  const stateOf = (json) => Array.from({ length: 20_000 }, (_, n) => [`account/${n}`, json]);
  expect(await tree.update(stateOf('1'))).toBe(naiveRoot(stateOf('1')));
  await tree.save();
  const sizes = tree.disk.commits.map((writes) => writes.reduce((sum, { value }) => sum + value.length, 0));
  expect([sizes.length > 8, Math.max(...sizes) < 130_000]).toEqual([true, true]);

  const roots = [await tree.disk.check(), await tree.update(stateOf('2'))];
  tree.disk.commitsLeft = 3;
  await expect(tree.save()).rejects.toThrow('crashed');
  expect(roots).not.toContain(await tree.disk.check());

  tree.disk.commitsLeft = Infinity;
  await tree.update(stateOf('null'));
  await tree.save();
  expect(tree.disk.rows).toEqual((await savedTreeOf([])).rows);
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
    const { rows, check } = await savedTreeOf(KEYS.map((key, i) => [key, VALUES[i % VALUES.length]]));
    harm(rows, [...rows.keys()].find(isChosen));
    await expect(check()).rejects.toThrow(problem);
  });
});
