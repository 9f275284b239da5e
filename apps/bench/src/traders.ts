// Load for the example exchange.
import { setTimeout as sleep } from 'node:timers/promises';
import { demoWallet, exchangeChains, ORIGIN, type ChainConfig, type Wallet } from '@pawl/exchange';
import type { ConfigInput } from '@pawl/node';
import { BULK } from './load';
import { ROOT, type Pawl } from './pawl';

const MID_PRICE = 10_000;
const HOUR_MS = 3_600_000;

const below = (bound: number): number => Math.floor(Math.random() * bound);

/** Signs a trader's requests beforehand, and remembers which of its orders may still rest. */
export class Trader {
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

export const newTraders = (count: number): Trader[] =>
  Array.from({ length: count }, (_, i) => new Trader(demoWallet(`trader ${i}`, `${ORIGIN}/main`)));

/** Signs about `count` requests, as a list for each caller. Each caller has traders of its own. */
export function perCaller(
  traders: readonly Trader[],
  count: number,
  sign: (trader: Trader) => string,
): string[][] {
  return Array.from({ length: BULK.callers }, (_, caller) =>
    Array.from({ length: count / BULK.callers }, (_, i) =>
      sign(traders[(i * BULK.callers + caller) % traders.length] as Trader),
    ),
  );
}

/** The example's own config, with these settings for its chain `main`. */
export const exchangeConfig = (main: ChainConfig = {}): ConfigInput => ({
  origin: ORIGIN,
  chains: exchangeChains(ROOT, main),
});

export async function depositFor(pawl: Pawl, traders: readonly Trader[]): Promise<void> {
  const deposits = traders.flatMap(({ wallet: { owner } }) =>
    ['base', 'quote'].map((asset) => JSON.stringify({ owner, asset, amount: 1e12 })),
  );
  await pawl.client('bank').submitMany(deposits);
  while ((await pawl.client().state('supply/quote')).value !== traders.length * 1e12) await sleep(20);
}

/** Each caller stays at most two calls ahead of execution. Gives the rate, up to the moment when the last has executed. */
export async function sendAll(pawl: Pawl, lists: readonly string[][]): Promise<number> {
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
