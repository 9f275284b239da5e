import { compareBuilds } from '../comparison';
import { using } from '../load';
import { startWithApp } from '../pawl';
import { micros } from '../report';
import type { Scenario } from '../scenario';

const KEYS = 200_000;
const DELETED_KEYS = 90_000;
const KEYS_PER_TX = 10_000;

/** Each body is the source of a function of `n`. The app calls it for each `n` in a range, and gives the mean time in µs. */
const TIMER = `const AsyncFunction = (async () => {}).constructor;
const key = (n) => 'order/' + String(n).padStart(8, '0');
const order = { owner: 'alice', price: 10125, size: 40, side: 'buy' };
export default {
  name: 'timer',
  version: '1',
  async execute(tx, ctx) {
    const { source, from, to, forMs } = tx.json();
    const loop = new AsyncFunction('ctx', 'key', 'order', 'from', 'to', 'until',
      'let n = from; while (n < to && (n % 8 || performance.now() < until)) { ' + source + '; n++; } return n - from;');
    const began = performance.now();
    const count = await loop(ctx, key, order, from, to, began + forMs);
    return (1000 * (performance.now() - began)) / count;
  },
};`;

const SCATTERED = `key((n * 7919) % ${KEYS})`;

const ROWS = {
  get: ['`get`', micros],
  set: ['`set`', micros],
  first: ['`list` with `limit: 1`', micros],
  last: ['The same with `reverse`', micros],
  hundred: ['`list` of 100 entries', micros],
  behindDeleted: [
    `\`list\` with \`limit: 1\`, behind ${DELETED_KEYS.toLocaleString('en-US')} deleted keys`,
    micros,
  ],
} as const;

export const ctxCosts: Scenario = {
  name: 'ctx-costs',
  description: 'what each call to ctx costs an app whose state is cached',
  run: (settings) =>
    compareBuilds(settings, ROWS, (program) =>
      using(startWithApp(TIMER, { block: { txTimeoutMs: 60_000 } }, { program }), async (pawl) => {
        let serial = 0;
        async function time(source: string, from: number, to: number, forMs = 60_000): Promise<number> {
          const body = JSON.stringify({ source, from, to, forMs, serial: serial++ });
          const { receipt } = await pawl.client().submit(body, { wait: 'executed' });
          if (receipt?.outcome !== 'succeeded') throw new Error(`${source} reverted: ${receipt?.reason}`);
          return Number(receipt.output);
        }
        async function forEachKey(source: string, count: number): Promise<void> {
          for (let from = 0; from < count; from += KEYS_PER_TX) await time(source, from, from + KEYS_PER_TX);
        }
        /** The first run is for the compiler. */
        async function cost(source: string, calls = KEYS): Promise<number> {
          await time(source, 0, calls, 200);
          return time(source, 0, calls, 500);
        }
        const listing = (options: string, count: number): string =>
          `if ((await ctx.list('order/', ${options})).length !== ${count}) throw new Error('wrong length')`;

        await forEachKey('ctx.set(key(n), order)', KEYS);
        const costs = {
          get: await cost(`(await ctx.get(${SCATTERED})).price`),
          set: await cost(`ctx.set(${SCATTERED}, order)`, KEYS_PER_TX),
          first: await cost(listing('{ limit: 1 }', 1)),
          last: await cost(listing('{ limit: 1, reverse: true }', 1)),
          hundred: await cost(listing('{ limit: 100 }', 100)),
        };
        await forEachKey('ctx.delete(key(n))', DELETED_KEYS);
        return { ...costs, behindDeleted: await cost(listing('{ limit: 1 }', 1)) };
      }),
    ),
};
