import { setImmediate as tick } from 'node:timers/promises';
import { parseResults, receiptOf, type AppStorage } from '@pawl/actors';
import fc from 'fast-check';
import { defineApp } from '../define-app';
import { Engine } from '../engine/engine';
import { packRun } from '../packed-run';
import { AppState } from './app-state';
import { ALL_KEYS } from './key-order';
import { MAX_READS_IN_FLIGHT, Reads } from './reads';
import { StateCache } from './state-cache';

const inHex = new Map<string, string>();
const hexOf = (key: string) => inHex.get(key) ?? inHex.set(key, Buffer.from(key).toString('hex')).get(key);
const byBytes = (a: string, b: string) => (a === b ? 0 : hexOf(a) < hexOf(b) ? -1 : 1);

/** A plain sorted map. It shares no code with the cache. */
class Sorted {
  private inOrder: [string, string][] | null = null;

  constructor(readonly values = new Map<string, string>()) {}

  copy() {
    return new Sorted(new Map(this.values));
  }

  set(key: string, json: string) {
    this.inOrder = null;
    if (json === 'null') this.values.delete(key);
    else this.values.set(key, json);
  }

  entries(keep: (key: string) => boolean, reverse: boolean) {
    this.inOrder ??= [...this.values].sort(([a], [b]) => byBytes(a, b));
    const kept = this.inOrder.filter(([key]) => keep(key));
    return reverse ? kept.reverse() : kept;
  }
}

/** Its answers are of the moment of asking, and come late. Its pages are cut short at `pageKeys`. */
function storageOver(current: () => Sorted, pageKeys = Infinity): AppStorage {
  const late = async <T>(answer: T) => (await tick(), answer);
  return {
    getMany: (keys) => late(keys.map((key) => current().values.get(key) ?? 'null')),
    scan({ start, end, limit, reverse }) {
      const all = current().entries((key) => byBytes(key, start) >= 0 && byBytes(key, end) < 0, reverse);
      const entries = all.slice(0, Math.min(limit, pageKeys));
      return late({ entries, more: all.length > entries.length });
    },
    readLog: async () => 'not_yet',
  };
}

/** A body is a list of `ctx` calls, and the output is what they returned. */
const interpreter = defineApp({
  name: 'interpreter',
  version: '1',
  async execute(tx, ctx) {
    const answers = [];
    for (const [method, ...args] of tx.json<[string, ...unknown[]][]>()) {
      if (method === 'throw') throw new Error('thrown');
      if (method === 'forgetList') void ctx.list(args[0] as string);
      else if (method === 'forgetGet') void ctx.get(args[0] as string);
      else answers.push((await ctx[method](...args)) ?? null);
    }
    return answers;
  },
});

function modelOf(before: Sorted, steps): [Sorted, unknown] {
  const now = before.copy();
  const answers = [];
  for (const [method, key, argument] of steps) {
    if (method === 'throw') return [before, null];
    if (method === 'savepoint') before = now.copy();
    if (method === 'set') now.set(key, JSON.stringify(argument));
    if (method === 'delete') now.set(key, 'null');
    if (method === 'list') {
      const { after, limit = 100, reverse = false } = argument;
      const isPast = (each) => after === undefined || byBytes(each, after) === (reverse ? -1 : 1);
      const entries = now.entries((each) => each.startsWith(key) && isPast(each), reverse).slice(0, limit);
      answers.push(entries.map(([key, json]) => ({ key, value: JSON.parse(json) })));
    } else if (!method.startsWith('forget'))
      answers.push(method === 'get' ? JSON.parse(now.values.get(key) ?? 'null') : null);
  }
  return [now, answers];
}

// In UTF-16, the last two would sort before the two in front of them.
const LETTERS = ['\0', 'a', 'b', 'é', '\ud7ff', '\ue000', '\uffff', '😀', '\u{10ffff}'];
const text = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...LETTERS), minLength, maxLength });
/** A stale value shows only if one key is read, written, evicted and read again. So a few keys come often. */
const key = fc.oneof(text(1, 3), fc.constantFrom('a', 'bé', '😀'));
const listOptions = fc.record(
  { after: key, limit: fc.constantFrom(0, 1, 2, 5, 200), reverse: fc.boolean() },
  { requiredKeys: [] },
);
const one = (...parts: fc.Arbitrary<unknown>[]) => fc.tuple(...parts).map((step) => [step]);
const named = fc.constant;
/** Enough keys to split a page or to empty one. */
const family = (prefix: string) => Array.from({ length: 300 }, (_, n) => `${prefix}${LETTERS[n % 9]}${n}`);
const steps = fc.oneof(
  { weight: 5, arbitrary: one(named('set'), key, fc.nat(99)) },
  { weight: 3, arbitrary: one(named('delete'), key) },
  { weight: 5, arbitrary: one(named('get'), key) },
  { weight: 6, arbitrary: one(named('list'), text(0, 2), listOptions) },
  fc.constantFrom('a', '😀').map((prefix) => family(prefix).map((each) => ['set', each, 1])),
  fc.constantFrom('a', '😀').map((prefix) => family(prefix).map((each) => ['delete', each])),
  one(fc.constantFrom('forgetList', 'forgetGet'), key),
  one(named('savepoint')),
  one(named('throw')),
);
const run = fc.record({
  txs: fc.array(
    fc.array(steps, { maxLength: 6 }).map((each) => each.flat()),
    { maxLength: 4 },
  ),
  fate: fc.constantFrom('journaled', 'journaled', 'journaled', 'journaled', 'disowned', 'restarted'),
  warm: fc.boolean(),
  /** What is read ahead during this run, and how many runs later it arrives. */
  ahead: fc.record({ keys: fc.array(key), start: text(0, 1), reverse: fc.boolean(), delay: fc.nat(3) }),
});

test('reads agree with a sorted map, through writes, reverts, savepoints, evictions, late reads and restarts', async () => {
  const property = fc.asyncProperty(
    fc.constantFrom(0, 3000, 40_000, 1e7),
    fc.constantFrom(7, 50, Infinity),
    fc.array(fc.tuple(key, fc.nat(99)), { maxLength: 100, size: 'max' }),
    fc.array(run, { minLength: 6, maxLength: 12 }),
    async (cacheBytes, pageKeys, initial, runs) => {
      let journaled = new Sorted(new Map(initial.map(([key, value]) => [key, String(value)])));
      const storage = storageOver(() => journaled, pageKeys);
      const startEngine = () =>
        new Engine(interpreter, storage, { chain: 'c', origin: 'o', params: {}, cacheBytes });
      let [engine, start] = [startEngine(), 0];
      const due = Array.from({ length: runs.length + 4 }, () => []);

      for (const [at, { txs, fate, warm, ahead }] of runs.entries()) {
        const scan = { ...ALL_KEYS, start: ahead.start, reverse: ahead.reverse, limit: 20 };
        const [values, page] = await Promise.all([storage.getMany(ahead.keys), storage.scan(scan)]);
        due[at + ahead.delay].push({ asOf: start, keys: ahead.keys, values }, { asOf: start, scan, page });
        if (warm) engine.warm(start);

        let [state, lines] = [journaled, ''];
        const expected = txs.map((each) => ([state] = modelOf(state, each))[1]);
        const packed = packRun(txs.map((tx) => Buffer.from(JSON.stringify(tx))));
        const terms = { firstLogIndex: 0, gasLeft: 1, maxGas: 1, maxResultBytes: 1e7, setupWrites: null };
        await engine.execute(
          {
            ...terms,
            block: { number: 1, timestamp: 1 },
            start,
            ...packed,
            prepared: null,
            findings: due[at],
          },
          { bytes: 0, append: (line) => (lines += line) },
        );
        const outputs = parseResults(Buffer.from(lines)).map((result) => receiptOf(result).output);
        expect(JSON.stringify(outputs)).toBe(JSON.stringify(expected));
        if (fate !== 'disowned') [journaled, start] = [state, start + txs.length];
        if (fate === 'restarted') engine = startEngine();
      }
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 200 });
});

const caller = { ended: false, stall: (fault) => fault };
const numbered = (count: number) =>
  Array.from({ length: count }, (_, n) => `k/${String(n).padStart(6, '0')}`);

function stateOver(keys: string[], cacheBytes = 1e9) {
  const stored = new Sorted(new Map(keys.map((key) => [key, '1'])));
  const storage = storageOver(() => stored);
  const [scan, getMany] = [jest.spyOn(storage, 'scan'), jest.spyOn(storage, 'getMany')];
  const state = new AppState(new Reads(storage), cacheBytes);
  const list = async (options, prefix = 'k/', by = caller) =>
    (await state.list(by, { prefix, after: null, limit: 1, reverse: false, ...options }, [])).map(
      ([key]) => key,
    );
  return { state, list, scan, getMany };
}

test('a warm listing reads no storage, in either direction, and deleted keys leave nothing in its way', async () => {
  const keys = numbered(9000);
  const { state, list, scan } = stateOver(keys);
  await state.warm();
  scan.mockClear();
  state.apply([...keys.slice(0, 4000), ...keys.slice(4002)].map((key) => [key, 'null']));
  expect([await list({}), await list({ reverse: true })]).toEqual([[keys[4000]], [keys[4001]]]);
  expect(scan).not.toHaveBeenCalled();
  // One page, and two keys.
  expect(state['cache'].bytes).toBeLessThan(2000);
});

test('a listing that goes to storage brings what the next ones want', async () => {
  const keys = numbered(1000);
  const { list, scan } = stateOver(keys);
  for (let n = 1; n < 1000; n++) expect(await list({ after: keys[n - 1] })).toEqual([keys[n]]);
  expect(scan).toHaveBeenCalledTimes(8);
});

test('a span that is listed often outlives a stream of keys that are read once', async () => {
  const { state, list, scan } = stateOver(numbered(10), 20_000);
  for (let n = 0; n < 1000; n++) {
    await state.fetch(caller, `other/${n}`);
    expect(await list({})).toEqual(['k/000000']);
  }
  expect(scan).toHaveBeenCalledTimes(1);
});

test('keys that are asked for together are read together, and reads that have not begun end with their caller', async () => {
  const keys = numbered(2000);
  const { state, list, scan, getMany } = stateOver(keys, 0);
  await Promise.all(keys.map((key) => state.fetch(caller, key)));
  expect(getMany.mock.calls.length).toBeLessThan(20);

  const leaver = { ...caller };
  for (const key of keys) void list({}, key, leaver);
  await Promise.resolve();
  leaver.ended = true;
  expect(await list({})).toEqual([keys[0]]);
  expect(scan).toHaveBeenCalledTimes(MAX_READS_IN_FLIGHT + 1);
});

test('the cache stays within its bytes, and keeps the newest keys', () => {
  const cache = new StateCache(10_000);
  for (let n = 0; n < 5000; n++) {
    cache.set(`k${n % 700}`, `"${'x'.repeat(n % 300)}"`);
    if (n % 50 === 0) cache.fill({ start: `p${n}/`, end: `p${n}0` }, [[`p${n}/a`, '1']]);
    expect(cache.bytes).toBeLessThanOrEqual(10_000);
  }
  expect([cache.get('k99'), cache.get('k100')]).toEqual([`"${'x'.repeat(199)}"`, undefined]);
});
