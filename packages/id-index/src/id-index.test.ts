import { idSource } from '@pawl/actors';
import { fromHex, txId } from '@pawl/protocol';
import { startTestNode } from '../../../test/support/node';
import { checkIdIndex } from './check';
import { IdFilter } from './id-filter';
import { ID_WORDS, wordsOf } from './id-table';
import { liveTables, tableKey } from './shape';
import { readManifest, readTables } from './stored';

const bodies = (start, end) => Array.from({ length: end - start }, (_, i) => `tx ${start + i}`);
const range = (end) => Array.from({ length: end }, (_, i) => i);
const packedIds = (list) => Buffer.concat(list.map((body) => fromHex(txId(body))));
const indexOf = ({ node }) => node['core'].ids.of('main');
const check = ({ node }, size) =>
  node.log.read((view) =>
    checkIdIndex(
      view,
      idSource(() => ({ of: () => ({ size }) })),
      'main',
    ),
  );
const stored = ({ node }) => node.log.read((view) => readManifest(view, 'main'));

test.each([
  [2, 400, [100, 12, 1]],
  [10, 10_000, [9, 1]],
])(
  'with spans of 2^%i, every id is found while tables are stored and merged',
  async (spanBits, count, built) => {
    const started = await startTestNode({ idIndex: { spanBits } });
    const step = count / 20;
    for (let size = step; size <= count; size += step) {
      await started.chain.submitMany(bodies(size - step, size));
      const sample = range(200).map((i) => Math.floor((i * size) / 200));
      const found = await indexOf(started).find(packedIds([...sample.map((i) => `tx ${i}`), 'never sent']));
      expect(found).toEqual([...sample, null]);
      expect(indexOf(started).findSuspects(packedIds(bodies(0, size)))).toEqual(range(size));
    }
    await indexOf(started).idle();
    expect((await stored(started)).built).toEqual(built);
    expect(await indexOf(started).find(packedIds(bodies(0, count)))).toEqual(range(count));
    expect(await check(started, count)).toBeNull();
    expect(indexOf(started).findSuspects(packedIds(bodies(count, count + 2000))).length).toBeLessThan(20);

    const merged = tableKey('main', { level: 0, number: 0 }, 'page', 0);
    expect(await started.node.log.read((view) => view.get(merged))).toBeNull();
  },
);

test('however many spans are full, a few commits store them all', async () => {
  const started = await startTestNode({ idIndex: { spanBits: 2 } });
  await started.chain.submitMany(bodies(0, 400));
  for (let i = 0; i < 4; i++) await started.node.log.journal.settled();
  expect((await stored(started)).built[0]).toBe(100);
});

test('a crash at any stage leaves an index that finds every id', async () => {
  let data;
  let size = 0;
  for (let commits = 1; commits <= 24; commits += 3) {
    const started = await startTestNode({ data, idIndex: { spanBits: 2 } });
    ({ data } = started);
    expect(await indexOf(started).find(packedIds(bodies(0, size)))).toEqual(range(size));
    expect(await check(started, size)).toBeNull();
    await started.chain.submitMany(bodies(size, (size += 37)));
    for (let i = 0; i < commits; i++) await started.node.log.journal.settled();
    await started.crash();
  }
});

test('a first table that a crash left unnamed does not spoil a start with smaller spans', async () => {
  const first = await startTestNode({ idIndex: { spanBits: 10 } });
  jest.spyOn(indexOf(first), 'adopt').mockImplementation(() => undefined);
  await first.chain.submitMany(bodies(0, 1024));
  await indexOf(first).idle();
  await first.crash();

  const second = await startTestNode({ data: first.data, idIndex: { spanBits: 9 } });
  await indexOf(second).idle();
  expect(await check(second, 1024)).toBeNull();
  expect(await indexOf(second).find(packedIds(bodies(0, 1024)))).toEqual(range(1024));
});

test.each([
  ['with the 10 bits an id of format 1 is used', 10, null],
  ['of any other size is damage', 20, expect.stringMatching(/lacks part of a filter/)],
])('a filter %s', async (_, bitsPerId, problem) => {
  const started = await startTestNode({ idIndex: { spanBits: 6 } });
  await started.chain.submitMany(bodies(0, 64));
  await indexOf(started).idle();
  const filter = IdFilter.ofBytes((64 * bitsPerId) / 8);
  filter.addRows(wordsOf(packedIds(bodies(0, 64))), ID_WORDS);
  const key = tableKey('main', { level: 0, number: 0 }, 'filter', 0);
  const { journal } = started.node.log;
  journal.append({ records: [], writes: [{ kind: 'put', key, value: Buffer.from(filter.words.buffer) }] });
  await journal.settled();
  expect(await check(started, 64)).toEqual(problem);
});

test('a filter that has lost its last pieces does not pass for one of format 1', async () => {
  // These 20 of 32 pieces have just the 10 bits an id of that format.
  const reader = { scan: () => Array(20).fill({ value: Buffer.alloc(64 * 1024) }) };
  await expect(readTables(reader, 'main', { spanBits: 20, built: [1] })).rejects.toThrow(
    'lacks part of a filter',
  );
});

test.each([
  ['a missing page', () => null, /lacks a page/],
  ['a changed index', (page) => page.fill(7, 32, 33), /differs from the journal/],
  ['a changed id', (page) => page.fill(0, 16, 28), /would not be found|differs/],
])('the check finds %s', async (_, change, message) => {
  const started = await startTestNode({ idIndex: { spanBits: 2 } });
  await started.chain.submitMany(bodies(0, 5));
  await indexOf(started).idle();
  const { log } = started.node;
  const key = tableKey('main', liveTables(await stored(started))[0], 'page', 0);
  const value = change(await log.read((view) => view.get(key)));
  log.journal.append({
    records: [],
    writes: [value ? { kind: 'put', key, value } : { kind: 'delete', key }],
  });
  await log.journal.settled();
  expect(await check(started, 5)).toMatch(message);
});
