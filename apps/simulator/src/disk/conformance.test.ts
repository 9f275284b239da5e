// What the journal relies on, asked alike of the real thing and of what stands in for it.
import { filesIn, openRocksStore } from '@pawl/journal';
import fc from 'fast-check';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { FAULTS } from '../faults';
import { World } from '../world';
import { SimulatedFiles } from './files';
import { PERFECT_IO } from './io';
import { SimulatedStore } from './store';

/** Above the keys that the RocksDB store keeps for itself. */
const key = (...bytes) => Buffer.from([0x20, ...bytes]);
const EVERYTHING = { start: key(), end: Buffer.of(0x21) };
const put = (bytes, value) => ({ kind: 'put', key: key(...bytes), value: Buffer.from(value) });

/** Each gives a function that opens the same store again. */
const STORES = {
  RocksDB() {
    const path = scratchDirectory();
    return () => openRocksStore(path, 'create');
  },
  'the simulated store'() {
    const store = new SimulatedStore((misuse) => {
      throw new Error(misuse);
    });
    return async () => store.open(PERFECT_IO);
  },
};

async function scanned(reader, range = EVERYTHING, options = {}) {
  const found = [];
  for await (const { key, value } of reader.scan(range, options))
    found.push(`${key.toString('hex', 1)}=${value}`);
  return found;
}

async function inSnapshot(store, use) {
  const snapshot = store.snapshot();
  return use(snapshot).finally(() => snapshot.release());
}

describe.each(Object.entries(STORES))('%s', (_, create) => {
  async function storeWith(writes) {
    const store = await create()();
    onTestEnd(() => store.close());
    await store.commit(writes);
    return store;
  }
  const ABCD = [put([1], 'a'), put([2], 'b'), put([3], 'c'), put([4], 'd')];

  test('answers gets in order, and tells an empty value from none', async () => {
    const store = await storeWith([put([1], 'a'), put([2], '')]);
    const keys = [key(2), key(3), key(1), key(1)];
    expect(
      (await inSnapshot(store, (each) => each.getMany(keys))).map((value) => value && String(value)),
    ).toEqual(['', null, 'a', 'a']);
    expect(await inSnapshot(store, (each) => each.getMany([]))).toEqual([]);
  });

  test('sorts keys as unsigned bytes, a prefix first', async () => {
    const store = await storeWith([[0xff], [0x80], [0x7f, 0], [0x7f], [0]].map((bytes) => put(bytes, '')));
    expect(await inSnapshot(store, scanned)).toEqual(['00=', '7f=', '7f00=', '80=', 'ff=']);
  });

  test.each([
    [2, 4, {}, ['02=b', '03=c']],
    [2, 4, { reverse: true }, ['03=c', '02=b']],
    [0, 9, { limit: 3, readAhead: 1 }, ['01=a', '02=b', '03=c']],
    [0, 9, { limit: 1, reverse: true }, ['04=d']],
    [0, 9, { limit: 0 }, []],
    [2, 2, {}, []],
    [4, 2, {}, []],
  ])('scans from %i up to %i with %j', async (start, end, options, wanted) => {
    const range = { start: key(start), end: key(end) };
    expect(await inSnapshot(await storeWith(ABCD), (each) => scanned(each, range, options))).toEqual(wanted);
  });

  test("applies a commit's writes in order, and deletes a range without its end", async () => {
    const store = await storeWith([
      ...ABCD,
      { kind: 'deleteRange', start: key(1), end: key(4) },
      put([2], 'again'),
      put([5], 'gone'),
      { kind: 'delete', key: key(5) },
      { kind: 'delete', key: key(6) },
    ]);
    expect(await inSnapshot(store, scanned)).toEqual(['02=again', '04=d']);
  });

  test('keeps a snapshot as it was through later commits and a compaction', async () => {
    const store = await storeWith(ABCD);
    await inSnapshot(store, async (before) => {
      await store.commit([{ kind: 'deleteRange', ...EVERYTHING }, put([9], 'new')]);
      await store.compact(EVERYTHING);
      expect(await scanned(before)).toEqual(['01=a', '02=b', '03=c', '04=d']);
    });
    expect(await inSnapshot(store, scanned)).toEqual(['09=new']);
  });

  test('shares no buffer with its caller once a commit has resolved', async () => {
    const write = put([1], 'a');
    const store = await storeWith([write]);
    write.value.fill('x');
    (await inSnapshot(store, (each) => each.getMany([key(1)])))[0].fill('y');
    expect(await inSnapshot(store, scanned)).toEqual(['01=a']);
  });

  test('has all that was committed when it is opened again', async () => {
    const open = create();
    const first = await open();
    await first.commit(ABCD);
    await first.commit([{ kind: 'deleteRange', start: key(1), end: key(4) }]);
    await first.close();
    const second = await open();
    onTestEnd(() => second.close());
    expect(await inSnapshot(second, scanned)).toEqual(['04=d']);
  });
});

test('the two stores give the same answers to random commits and reads, at every snapshot', async () => {
  const anyKey = fc.array(fc.constantFrom(0, 1, 0x80, 0xff), { maxLength: 2 }).map((bytes) => key(...bytes));
  const anyRange = fc.tuple(anyKey, anyKey).map((ends) => {
    const [start, end] = ends.sort(Buffer.compare);
    return { start, end };
  });
  const anyWrite = fc.oneof(
    {
      weight: 4,
      arbitrary: fc
        .tuple(anyKey, fc.string())
        .map(([key, text]) => ({ kind: 'put', key, value: Buffer.from(text) })),
    },
    { weight: 1, arbitrary: anyKey.map((key) => ({ kind: 'delete', key })) },
    { weight: 1, arbitrary: anyRange.map((range) => ({ kind: 'deleteRange', ...range })) },
  );
  const anyStep = fc.record({
    writes: fc.array(anyWrite, { maxLength: 6 }),
    keys: fc.array(anyKey),
    range: anyRange,
    options: fc.record({
      reverse: fc.boolean(),
      limit: fc.nat(8),
      readAhead: fc.integer({ min: 1, max: 4 }),
    }),
  });
  const steps = fc.sample(anyStep, { seed: 1, numRuns: 100 });

  async function answersOf(create) {
    const store = await create()();
    onTestEnd(() => store.close());
    const snapshots = [];
    for (const { writes } of steps) {
      await store.commit(writes);
      snapshots.push(store.snapshot());
    }
    const answers = [];
    for (const [i, { keys, range, options }] of steps.entries()) {
      const values = (await snapshots[i].getMany(keys)).map((value) => value && String(value));
      answers.push([values, await scanned(snapshots[i], range, options), await scanned(snapshots[i])]);
      snapshots[i].release();
    }
    return answers;
  }
  expect(await answersOf(STORES['the simulated store'])).toEqual(await answersOf(STORES.RocksDB));
});

describe.each([
  ['a real directory', () => filesIn(`${scratchDirectory()}/archive`)],
  ['the simulated directory', () => new SimulatedFiles(new World(1, FAULTS)).open(PERFECT_IO)],
])('%s', (_, create) => {
  async function write(files, name, ...pieces) {
    const file = await files.create(name);
    for (const piece of pieces) await file.write(Buffer.from(piece));
    await file.sync();
    await file.close();
  }

  test('appends writes, reads short at the end, and has null for a missing file', async () => {
    const files = create();
    await write(files, 'a', 'one', 'two');
    expect([await files.size('a'), await files.size('b'), await files.read('b', 0, 1)]).toEqual([
      6,
      null,
      null,
    ]);
    expect([await files.read('a', 2, 100), await files.read('a', 9, 1)].map(String)).toEqual(['etwo', '']);
  });

  test('lists its files, and removes one whether it is there or not', async () => {
    const files = create();
    expect(await files.list()).toEqual([]);
    for (const name of ['a', 'b']) await write(files, name, name);
    for (const name of ['a', 'c']) await files.remove(name);
    expect(await files.list()).toEqual(['b']);
  });

  test('replaces a file on create and on rename', async () => {
    const files = create();
    await write(files, 'a', 'a long one');
    await write(files, 'a', 'short');
    await write(files, 'b', 'in the way');
    await files.rename('a', 'b');
    await files.syncDirectory();
    expect([await files.size('a'), String(await files.read('b', 0, 100))]).toEqual([null, 'short']);
    await expect(files.rename('a', 'c')).rejects.toThrow('ENOENT');
  });
});
