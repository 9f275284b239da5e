import { deferringCompaction } from './deferred-compaction';

const MIB = Buffer.alloc(1024 * 1024);
const range = (stream, last) => ({ start: Buffer.of(stream, 0), end: Buffer.of(stream, last) });

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function setUp() {
  const inner = { commit: jest.fn(), compact: jest.fn().mockResolvedValue(undefined), close: jest.fn() };
  const store = deferringCompaction(inner);
  async function flow(mibPerSecond, seconds) {
    for (let second = 0; second < seconds; second++) {
      await store.commit(Array(mibPerSecond).fill({ kind: 'put', key: MIB, value: MIB }));
      await jest.advanceTimersByTimeAsync(1000);
    }
  }
  return { inner, store, flow, compacted: () => inner.compact.mock.calls.flat() };
}

test('under a light flow it compacts at once, and the caller hears of a failure', async () => {
  const { inner, store, flow } = setUp();
  await flow(1, 10);
  inner.compact.mockRejectedValue(new Error('EIO'));
  await expect(store.compact(range(1, 5))).rejects.toThrow('EIO');
});

test("under a heavy flow it waits for a lull, and then compacts each stream's last range", async () => {
  const { store, flow, compacted } = setUp();
  await flow(10, 3);
  for (const each of [range(1, 5), range(2, 6), range(1, 9)]) await store.compact(each);
  await flow(10, 30);
  expect(compacted()).toEqual([]);
  await flow(0, 30);
  expect(compacted()).toEqual([range(1, 9), range(2, 6)]);
});

test('a compaction that was put off and then fails is tried again', async () => {
  const { inner, store, flow, compacted } = setUp();
  await flow(10, 3);
  await store.compact(range(1, 5));
  inner.compact.mockRejectedValueOnce(new Error('ENOSPC'));
  await flow(0, 30);
  expect(compacted()).toEqual([range(1, 5), range(1, 5)]);
});

test('a flow that never ends holds each compaction back for two gibibytes', async () => {
  const { store, flow, compacted } = setUp();
  await flow(10, 3);
  for (const before of [0, 1]) {
    await store.compact(range(1, 5));
    await flow(10, 202);
    expect(compacted()).toHaveLength(before);
    await flow(10, 6);
    expect(compacted()).toHaveLength(before + 1);
  }
});

test('compactions run one at a time, and one that fails holds up no other', async () => {
  const { inner, store, compacted } = setUp();
  let fail;
  inner.compact.mockReturnValueOnce(new Promise((_, reject) => (fail = reject)));
  const outcomes = Promise.allSettled([store.compact(range(1, 5)), store.compact(range(2, 6))]);
  await jest.advanceTimersByTimeAsync(10_000);
  expect(compacted()).toEqual([range(1, 5)]);
  fail(new Error('no space'));
  expect((await outcomes).map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(compacted()).toEqual([range(1, 5), range(2, 6)]);
});

test('closing waits for the compaction that runs, and starts no other', async () => {
  const { inner, store, flow, compacted } = setUp();
  let finish;
  inner.compact.mockReturnValue(new Promise((resolve) => (finish = resolve)));
  await flow(10, 3);
  for (const each of [range(1, 5), range(2, 6)]) await store.compact(each);
  await flow(0, 6);
  const closing = store.close();
  await jest.advanceTimersByTimeAsync(10_000);
  expect(inner.close).not.toHaveBeenCalled();
  finish();
  await closing;
  expect(compacted()).toEqual([range(1, 5)]);
  expect(jest.getTimerCount()).toBe(0);
});
