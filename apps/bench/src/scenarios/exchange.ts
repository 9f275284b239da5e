import { setTimeout as sleep } from 'node:timers/promises';
import type { Chain } from '@pawl/client';
import type { Wallet } from '@pawl/exchange';
import sodium from 'sodium-native';
import { compareBuilds } from '../comparison';
import { using } from '../load';
import { startPawl } from '../pawl';
import { median, millis, percentile, perSecond } from '../report';
import type { Scenario } from '../scenario';
import { depositFor, exchangeConfig, newTraders, perCaller, sendAll } from '../traders';

const COUNTS = { traders: 200, resting: 100_000, timed: 100_000, paced: 10_000 };
const PACE_PER_MS = 1;

const ROWS = {
  orders: ['Signed requests, from submit to executed', perSecond],
  signatures: ['Their signatures alone, on one core', perSecond],
  p50Ms: ['At 1,000 a second, from submit to executed: median', millis],
  p99Ms: ['The same: 99th percentile', millis],
  resting: ['Orders resting at the end', (count: number) => count.toLocaleString('en-US')],
  succeeded: ['Timed requests that succeeded', (share: number) => `${Math.round(100 * share)}%`],
} as const;

export const exchange: Scenario = {
  name: 'exchange',
  description: 'the example exchange, with 100,000 resting orders',
  async run(settings) {
    const scaled = (count: number): number => Math.ceil(count * settings.scale);
    const traders = newTraders(COUNTS.traders);
    const resting = perCaller(traders, scaled(COUNTS.resting), (trader) => trader.rest());
    const timed = perCaller(traders, scaled(COUNTS.timed), (trader) => trader.next());
    const paced = Array.from(
      { length: scaled(COUNTS.paced) },
      (_, i) => traders[i % traders.length]?.next() ?? '',
    );

    // State roots have a scenario of their own.
    const config = exchangeConfig({ stateRoots: null });
    await compareBuilds(settings, ROWS, (program) =>
      using(startPawl({ config, program }), async (pawl) => {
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
