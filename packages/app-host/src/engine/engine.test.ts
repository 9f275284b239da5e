import { setImmediate as tick } from 'node:timers/promises';
import { parseResults, receiptOf, type AppRun, type AppStorage } from '@pawl/actors';
import { canonicalJson, receiptEntry } from '@pawl/protocol';
import { defineApp } from '../define-app';
import { inProcessRunner } from '../in-process-runner';
import { packRun } from '../packed-run';
import { MemoryStorage } from '../state/memory-storage';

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
    getMany: (keys) => stored.getMany(keys),
    scan: (scan) => stored.scan(scan),
    readLog: stored.readLog,
  };
  const runner = inProcessRunner(
    interpreter,
    { ...direct, ...wrap(direct) },
    { chain: 'c', origin: 'o', params: {}, cacheBytes },
  );
  let next = 0;
  async function run(txs: unknown[], terms: Partial<AppRun> = {}) {
    const { results, stop } = await runner.execute({
      block: { number: 1, timestamp: 1 },
      start: next,
      ...packRun(txs.map((tx) => Buffer.from(JSON.stringify(tx)))),
      firstLogIndex: 0,
      gasLeft: 100,
      maxGas: 100,
      maxResultBytes: 1e6,
      setupWrites: null,
      ...terms,
    });
    const parsed = parseResults(results);
    next += parsed.length;
    for (const result of parsed) stored.apply(result.writes);
    return { stop, parsed, receipts: parsed.map(receiptOf) };
  }
  return { stored, run };
}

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
  const chain = start(undefined, () => ({ getMany: fail, scan: fail, readLog: fail }));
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
  const chain = start(undefined, () => ({ getMany: get }));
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
