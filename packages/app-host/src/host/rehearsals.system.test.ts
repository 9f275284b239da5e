import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../fixtures/running-app';
import { MemoryStorage } from '../state/memory-storage';

const ACCOUNTS = 4000;

/** The second key follows from the first's value. `calls` would show a rehearsal that ran in the same process. */
const app = (extra = '') => ({
  'app.js': `let calls = 0;
    export default { name: 'a', version: '1', prepare: (tx) => tx.json(), async execute({ prepared: n }, ctx) {
      const rehearsing = process.argv.includes('rehearse');
      ${extra}
      const partner = await ctx.get('partner/' + n);
      const count = (await ctx.get('count/' + partner)) + 1;
      ctx.set('count/' + partner, count);
      return [count, ++calls];
    } };`,
});

async function run(files: Record<string, string>, count: number, options = {}) {
  const storage = new MemoryStorage(async () => 'not_yet');
  const partnerOf = (n: number) => (n * 7) % 900;
  storage.apply(Array.from({ length: ACCOUNTS }, (_, n) => [`partner/${n}`, String(partnerOf(n))]));
  const read = storage.getMany.bind(storage);
  const getMany = jest
    .spyOn(storage, 'getMany')
    .mockImplementation(async (keys) => sleep(2, await read(keys)));
  const { execute, logged, deaths } = await startApp(files, { storage, cacheBytes: 300_000, ...options });

  const numbers = Array.from({ length: count }, (_, n) => n);
  const counts = new Map<number, number>();
  const expected = numbers.map((n) => [
    counts.set(partnerOf(n), (counts.get(partnerOf(n)) ?? 0) + 1).get(partnerOf(n)),
    n + 1,
  ]);
  expect((await execute(...numbers.map(String))).map(({ output }) => output)).toEqual(expected);
  expect(deaths).toEqual([]);
  return { trips: getMany.mock.calls.length, logged };
}

test('state that is not cached is read ahead, and results are the same', async () => {
  const { trips, logged } = await run(app(`if (rehearsing) console.log('rehearsed');`), ACCOUNTS);
  expect(trips).toBeLessThan(ACCOUNTS / 4);
  expect(logged).toEqual([]);
});

test('a rehearsal that crashes costs no transaction', async () => {
  expect((await run(app('if (rehearsing) process.abort();'), 200)).trips).toBeGreaterThan(200);
});

test('with `readAhead` off, no transaction is rehearsed', async () => {
  expect((await run(app(), 200, { readAhead: false })).trips).toBeGreaterThan(200);
});
