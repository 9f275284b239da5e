import { setImmediate as tick } from 'node:timers/promises';
import { parseResults, receiptOf, type AppRun, type AppStorage } from '@pawl/actors';
import { canonicalJson, receiptEntry, toFrames } from '@pawl/protocol';
import fc from 'fast-check';
import { defineApp } from './define-app';
import { inProcessRunner } from './in-process-runner';
import { MemoryStorage } from './memory-storage';
import { StateCache } from './state-cache';

/** A body is a list of `ctx` calls, and the output is what they returned. */
const interpreter = defineApp({
  name: 'interpreter',
  version: '1',
  async execute(tx, ctx) {
    const answers = [];
    for (const [method, ...args] of tx.json<[string, ...unknown[]][]>()) {
      if (method === 'throw') throw new Error('thrown');
      if (method === 'tryGet') answers.push(await ctx.get(args[0] as string).catch(() => 'caught'));
      else answers.push((await ctx[method](...args)) ?? null);
    }
    return answers;
  },
});

function start(cacheBytes?: number, wrap = (storage: AppStorage): Partial<AppStorage> => storage) {
  const stored = new MemoryStorage(async () => 'not_yet');
  const direct: AppStorage = {
    get: (key) => stored.get(key),
    list: (range) => stored.list(range),
    readLog: stored.readLog,
  };
  const runner = inProcessRunner(
    interpreter,
    { ...direct, ...wrap(direct) },
    { chain: 'c', origin: 'o', params: {}, cacheBytes },
  );
  let next = 0;
  async function run(txs: unknown[], terms: Partial<AppRun> & { disown?: boolean } = {}) {
    const { results, stop } = await runner.execute({
      block: { number: 1, timestamp: 1 },
      start: next,
      frames: toFrames(txs.map((tx) => Buffer.from(JSON.stringify(tx)))).bytes,
      firstLogIndex: 0,
      gasLeft: 100,
      maxGas: 100,
      maxResultBytes: 1e6,
      setupWrites: null,
      ...terms,
    });
    const parsed = parseResults(results);
    if (!terms.disown) {
      next += parsed.length;
      for (const result of parsed) stored.apply(result.writes);
    }
    return { stop, parsed, receipts: parsed.map(receiptOf) };
  }
  return { stored, run };
}

const key = fc.string({ unit: fc.constantFrom('a', 'b', '\t', '\uffff', '😀'), minLength: 1, maxLength: 2 });
const listOptions = fc.record({ after: key, limit: fc.nat(4), reverse: fc.boolean() }, { requiredKeys: [] });
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constant('set'), key, fc.nat(99)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('delete'), key) },
  { weight: 4, arbitrary: fc.tuple(fc.constant('get'), key) },
  { weight: 3, arbitrary: fc.tuple(fc.constant('list'), fc.constantFrom('', 'a', '😀'), listOptions) },
  fc.constant(['savepoint']),
  fc.constant(['throw']),
);

function modelOf(state: Map<string, number>, steps): [Map<string, number>, unknown] {
  const order = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  const now = new Map(state);
  const answers = [];
  for (const [method, key, argument] of steps) {
    if (method === 'throw') return [state, null];
    if (method === 'savepoint') state = new Map(now);
    if (method === 'set') now.set(key, argument);
    if (method === 'delete') now.delete(key);
    if (method === 'list') {
      const sign = argument.reverse ? -1 : 1;
      const keys = [...now.keys()].filter(
        (k) => k.startsWith(key) && (!argument.after || sign * order(k, argument.after) > 0),
      );
      keys.sort((a, b) => sign * order(a, b));
      answers.push(keys.slice(0, argument.limit).map((k) => ({ key: k, value: now.get(k) })));
    } else answers.push(method === 'get' ? (now.get(key) ?? null) : null);
  }
  return [now, answers];
}

test('reads agree with a plain map, whatever the cache holds and whichever runs are disowned', async () => {
  const runs = fc.array(fc.tuple(fc.array(fc.array(step, { maxLength: 6 }), { maxLength: 4 }), fc.nat(3)), {
    minLength: 5,
    maxLength: 12,
  });
  // Pages of two entries that arrive late, so that warming overlaps with writes.
  const slowPages = (storage: AppStorage): Partial<AppStorage> => ({
    async list(range) {
      const page = await storage.list({ ...range, limit: Math.min(range.limit, 2) });
      await tick();
      return page;
    },
  });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(0, 400, 1e6), runs, async (cacheBytes, runs) => {
      const chain = start(cacheBytes, slowPages);
      let journaled = new Map();
      for (const [txs, fate] of runs) {
        let state = journaled;
        const expected = txs.map((steps) => ([state] = modelOf(state, steps))[1]);
        const { receipts } = await chain.run(txs, { disown: fate === 0 });
        expect(receipts.map(({ output }) => output)).toEqual(expected);
        if (fate !== 0) journaled = state;
      }
    }),
    { seed: 3, numRuns: 400 },
  );
});

test('a stored receipt is the very text that the receipts tree hashes', async () => {
  const { parsed } = await start().run([
    [
      ['emit', 'é"\n', { z: 1e21, a: ['\u2028'] }],
      ['emit', ''],
      ['useGas', 2],
    ],
    [['throw']],
  ]);
  expect(parsed).toHaveLength(2);
  for (const result of parsed) expect(result.receiptJson).toBe(receiptEntry(receiptOf(result)));
  expect(canonicalJson(receiptOf(parsed[0]).logs[0].data)).toContain('1e+21');
});

test('a transaction that does not fit the rest of the gas ends the run and leaves no trace', async () => {
  const chain = start();
  const late = [['get', 'k'], ['set', 'k', 1], ['savepoint'], ['useGas', 41]];
  const first = await chain.run([[['useGas', 60]], late, []]);
  expect(first).toMatchObject({ stop: { kind: 'block_full' }, receipts: [{ index: 0 }] });
  expect((await chain.run([late])).receipts).toMatchObject([{ index: 1, output: [null, null, null, null] }]);
});

test('a run ends once its results reach their limit', async () => {
  const big = [['emit', 't', 'x'.repeat(600)]];
  const { receipts } = await start().run([big, big, big], { maxResultBytes: 1000, firstLogIndex: 7 });
  expect(receipts.map(({ logs }) => logs[0].logIndex)).toEqual([7, 8]);
});

test('a read that fails stalls the run, even if the app catches it', async () => {
  const fail = () => Promise.reject(new Error('EIO'));
  const chain = start(undefined, () => ({ get: fail, list: fail, readLog: fail }));
  for (const read of [
    ['tryGet', 'k'],
    ['list', ''],
    ['consume', { chain: 'x', block: 1, logIndex: 0 }],
  ]) {
    const { stop, receipts } = await chain.run([[], [read], []]);
    expect(stop).toEqual({ kind: 'stalled', detail: 'EIO' });
    expect(receipts).toHaveLength(1);
  }
});

test('a cache that has loaded all state answers for absent keys too', async () => {
  const get = jest.fn();
  const chain = start(undefined, () => ({ get }));
  chain.stored.apply(Array.from({ length: 4500 }, (_, n) => [`k${n}`, `${n}`]));
  await chain.run([[]]);
  await tick();
  expect(
    (
      await chain.run([
        [
          ['get', 'k999'],
          ['get', 'absent'],
        ],
      ])
    ).receipts[0].output,
  ).toEqual([999, null]);
  expect(get).not.toHaveBeenCalled();
});

test('a page that arrives late does not undo a newer write or deletion', async () => {
  const stored = new MemoryStorage(async () => 'not_yet');
  stored.apply(['a', 'b', 'c'].map((key) => [key, '1']));
  const cache = new StateCache(10_000);
  const warming = cache.warm(stored);
  cache.set('a', '2');
  cache.set('b', 'null');
  await warming;
  expect(['a', 'b', 'c', 'd'].map((key) => cache.get(key))).toEqual(['2', 'null', '1', 'null']);
});

test('the cache stays within its bytes, and keeps the newest keys', () => {
  const cache = new StateCache(10_000);
  for (let n = 0; n < 5000; n++) {
    cache.set(`k${n % 700}`, `"${'x'.repeat(n % 300)}"`);
    expect(cache.bytes).toBeLessThanOrEqual(10_000);
  }
  expect([cache.get('k99'), cache.get('k100')]).toEqual([`"${'x'.repeat(199)}"`, undefined]);
});
