import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import type exchange from './app';
import type { Action } from './request';
import { demoWallet } from './wallet';

const FUNDS = { base: 100_000, quote: 100_000_000 };
const PAUSE_MS = 40;

/** The price that all bots take for fair. It swings slowly around 1,000. */
const fairPrice = (): number => Math.round(1000 + 20 * Math.sin(Date.now() / 4000));

/** Deposits, then quotes, cancels and now and then takes, until the signal aborts. Last, it withdraws a little. */
export async function runBot(name: string, url: string, signal: AbortSignal): Promise<void> {
  const [market, bank] = [connect<typeof exchange>({ url }), connect({ url, chain: 'bank' })];
  const wallet = demoWallet(name, (await market.info()).origin ?? '');
  const { owner } = wallet;

  // Equal bodies are one transaction, so each gets an id.
  const deposits = Object.entries(FUNDS).map(([asset, amount]) => ({
    owner,
    asset,
    amount,
    id: randomUUID(),
  }));
  await bank.submitMany(deposits.map((each) => JSON.stringify(each)));
  let account;
  while (!(account = (await market.query('account', { owner })).result)?.quote) await sleep(PAUSE_MS);
  wallet.nonce = account.nonce;

  const send = (...actions: Action[]): Promise<unknown> =>
    Promise.all(actions.map((action) => market.submit(wallet.sign(action))));
  while (!signal.aborted) {
    const side = randomInt(2) === 0 ? 'buy' : 'sell';
    const awayFromFair = randomInt(5) === 0 ? -3 : randomInt(1, 9);
    const price = fairPrice() + (side === 'buy' ? -awayFromFair : awayFromFair);
    const order = {
      type: 'place',
      side,
      price,
      size: randomInt(1, 50),
      goodTill: Date.now() + 2000,
    } as const;
    const cancel = { type: 'cancel', order: Math.max(0, wallet.nonce - 5) } as const;
    await (randomInt(4) === 0 ? send(cancel, order) : send(order));
    await sleep(PAUSE_MS);
  }
  await send({ type: 'withdraw', asset: 'base', amount: 1 });
}
