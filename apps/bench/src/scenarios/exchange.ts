import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Chain } from '@pawl/client';
import { demoWallet, type Wallet } from '@pawl/exchange';
import type { ConfigInput } from '@pawl/node';
import sodium from 'sodium-native';
import { parse } from 'yaml';
import { compareBuilds } from '../comparison';
import { BULK, using } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { median, millis, percentile, perSecond } from '../report';
import type { Scenario } from '../scenario';

const EXCHANGE = new URL('../../../exchange/', import.meta.url);
const COUNTS = { traders: 200, resting: 100_000, timed: 100_000, paced: 10_000 };
const PACE_PER_MS = 1;
const MID_PRICE = 10_000;
const HOUR_MS = 3_600_000;

const ROWS = {
  orders: ['Signed requests, from submit to executed', perSecond],
  signatures: ['Their signatures alone, on one core', perSecond],
  p50Ms: ['At 1,000 a second, from submit to executed: median', millis],
  p99Ms: ['The same: 99th percentile', millis],
  resting: ['Orders resting at the end', (count: number) => count.toLocaleString('en-US')],
  succeeded: ['Timed requests that succeeded', (share: number) => `${Math.round(100 * share)}%`],
} as const;

const below = (bound: number): number => Math.floor(Math.random() * bound);

/** Signs a trader's requests beforehand, and remembers which of its orders may still rest. */
class Trader {
  private readonly placed: number[] = [];

  constructor(readonly wallet: Wallet) {}

  /** Within 500 prices of the middle. One in four is good only for an hour. */
  rest(): string {
    const [buys, away] = [below(2) === 0, 1 + below(500)];
    const goodTill = below(4) === 0 ? Date.now() + HOUR_MS + below(HOUR_MS) : undefined;
    this.placed.push(this.wallet.nonce);
    const [side, price] = buys ? (['buy', MID_PRICE - away] as const) : (['sell', MID_PRICE + away] as const);
    return this.wallet.sign({ type: 'place', side, price, size: 1 + below(9), goodTill });
  }

  /** Half rest, three in ten cancel, and two in ten take. So the book stays about as large. */
  next(): string {
    const kind = below(10);
    if (kind < 5) return this.rest();
    if (kind < 8)
      return this.wallet.sign({
        type: 'cancel',
        order: this.placed.splice(below(this.placed.length), 1)[0] ?? 0,
      });
    const [side, price] =
      below(2) === 0 ? (['buy', MID_PRICE + 500] as const) : (['sell', MID_PRICE - 500] as const);
    return this.wallet.sign({ type: 'place', side, price, size: 1 + below(9) });
  }
}

export const exchange: Scenario = {
  name: 'exchange',
  description: 'the example exchange, with 100,000 resting orders',
  async run(settings) {
    const scaled = (count: number): number => Math.ceil(count * settings.scale);
    const traders = Array.from(
      { length: COUNTS.traders },
      (_, i) => new Trader(demoWallet(`trader ${i}`, 'bench/main')),
    );
    /** Each caller has traders of its own. */
    const perCaller = (count: number, sign: (trader: Trader) => string): string[][] =>
      Array.from({ length: BULK.callers }, (_, caller) =>
        Array.from({ length: scaled(count) / BULK.callers }, (_, i) =>
          sign(traders[(i * BULK.callers + caller) % traders.length] as Trader),
        ),
      );
    const resting = perCaller(COUNTS.resting, (trader) => trader.rest());
    const timed = perCaller(COUNTS.timed, (trader) => trader.next());
    const paced = Array.from(
      { length: scaled(COUNTS.paced) },
      (_, i) => traders[i % traders.length]?.next() ?? '',
    );

    await compareBuilds(settings, ROWS, (program) =>
      using(startPawl({ config: exchangeConfig(), program }), async (pawl) => {
        const signatures = signatureRate(paced);
        await depositFor(pawl, traders);
        await sendAll(pawl, resting);
        const chain = pawl.client();
        const from = (await chain.info()).size;
        const orders = await sendAll(pawl, timed);
        const succeeded = await shareSucceeded(chain, from, timed.flat().length);
        const latencies = await sendPaced(chain, paced);
        const [p50Ms, p99Ms] = [median(latencies), percentile(latencies, 0.99)];
        return { orders, signatures, p50Ms, p99Ms, succeeded, resting: await countResting(chain) };
      }),
    );
  },
};

/** The example's own config, without state roots: their cost has a scenario of its own. */
function exchangeConfig(): ConfigInput {
  const { chains } = parse(readFileSync(new URL('pawl.yaml', EXCHANGE), 'utf8')) as {
    chains: Record<string, { app: string; stateRoots?: null }>;
  };
  for (const chain of Object.values(chains)) {
    chain.app = fileURLToPath(new URL(chain.app, EXCHANGE));
    chain.stateRoots = null;
  }
  return { origin: 'bench', chains };
}

async function depositFor(pawl: Pawl, traders: readonly Trader[]): Promise<void> {
  const deposits = traders.flatMap(({ wallet: { owner } }) =>
    ['base', 'quote'].map((asset) => JSON.stringify({ owner, asset, amount: 1e12 })),
  );
  await pawl.client('bank').submitMany(deposits);
  while ((await pawl.client().state('supply/quote')).value !== traders.length * 1e12) await sleep(20);
}

/** Each caller stays at most two calls ahead of execution. Gives the rate, up to the moment when the last has executed. */
async function sendAll(pawl: Pawl, lists: readonly string[][]): Promise<number> {
  const began = performance.now();
  await Promise.all(
    lists.map(async (bodies) => {
      const chain = pawl.client();
      let executed: Promise<unknown> = Promise.resolve();
      for (let at = 0; at < bodies.length; at += BULK.txsPerCall) {
        const some = bodies.slice(at, at + BULK.txsPerCall);
        const refused = (await chain.submitMany(some)).find((each) => 'error' in each);
        if (refused) throw new Error(`A request was refused: ${refused.error.detail}`);
        await executed;
        executed = chain.submit(some.at(-1) ?? '', { wait: 'executed' });
      }
      await executed;
    }),
  );
  return (1000 * lists.flat().length) / (performance.now() - began);
}

/** Each is sent at its time, whether or not those before it have been answered. */
async function sendPaced(chain: Chain, bodies: readonly string[]): Promise<number[]> {
  const timings: Promise<number>[] = [];
  for (const began = performance.now(); timings.length < bodies.length; await sleep(1)) {
    const due = Math.min(bodies.length, (performance.now() - began) * PACE_PER_MS);
    while (timings.length < due) {
      const sent = performance.now();
      timings.push(
        chain.submit(bodies[timings.length] ?? '', { wait: 'executed' }).then(() => performance.now() - sent),
      );
    }
  }
  return Promise.all(timings);
}

/** A cancel fails if its order has been filled. */
async function shareSucceeded(chain: Chain, from: number, count: number): Promise<number> {
  let succeeded = 0;
  for await (const { outcome, reason } of chain.followReceipts({ from, to: from + count })) {
    if (outcome === 'succeeded') succeeded++;
    else if (reason !== 'The order is not in the book') throw new Error(`A request reverted: ${reason}`);
  }
  return succeeded / count;
}

async function countResting(chain: Chain): Promise<number> {
  let count = 0;
  for (let after: string | null | undefined; after !== null;) {
    const page = await chain.listState({ prefix: 'order/', after, limit: 10_000 });
    [count, after] = [count + page.entries.length, page.next];
  }
  return count;
}

function signatureRate(bodies: readonly string[]): number {
  const signed = bodies.map((body) => {
    const [json = '', signature = ''] = body.split(' ');
    const { owner } = JSON.parse(json) as Wallet;
    return [Buffer.from(signature, 'hex'), Buffer.from(json), Buffer.from(owner, 'hex')] as const;
  });
  const began = performance.now();
  if (!signed.every((each) => sodium.crypto_sign_verify_detached(...each)))
    throw new Error('A signature is wrong');
  return (1000 * signed.length) / (performance.now() - began);
}
