import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import type exchange from './app';
import type { Level, Trade } from './book';

const ROWS = 8;

/** Draws the book and the last trades until the signal aborts. */
export async function showMarket(url: string, signal: AbortSignal): Promise<void> {
  const market = connect<typeof exchange>({ url });
  const seen = { trades: 0, last: [] as Trade[] };

  async function followTrades(): Promise<void> {
    const from = (await market.info()).size;
    for await (const { logs } of market.followReceipts({ from, topic: 'trade', signal })) {
      const trades = logs
        .filter(({ topic }) => topic === 'trade')
        .map(({ data }) => data as unknown as Trade);
      seen.trades += trades.length;
      seen.last = [...trades.reverse(), ...seen.last].slice(0, 2 * ROWS + 1);
    }
  }

  async function draw(): Promise<void> {
    for (; !signal.aborted; await sleep(process.stdout.isTTY ? 100 : 1000)) {
      const { result, executedTo } = await market.query('depth', { levels: ROWS });
      const rows = (name: string, levels: Level[]): string[] =>
        Array.from({ length: ROWS }, (_, i) => (levels[i] ? formatLevel(name, levels[i]) : ''));
      const book = [...rows('ask', result.asks).reverse(), '', ...rows('bid', result.bids)];
      console.clear();
      console.log(`${executedTo} transactions, ${seen.trades} trades\n`);
      console.log(book.map((line, i) => line.padEnd(48) + formatTrade(seen.last[i])).join('\n'));
    }
  }

  await Promise.all([
    draw(),
    followTrades().catch((error: unknown) => signal.aborted || Promise.reject(error)),
  ]);
}

function formatLevel(name: string, { price, size }: Level): string {
  return `${name} ${String(price).padStart(5)} ${String(size).padStart(5)} ${'█'.repeat(Math.min(30, Math.ceil(size / 20)))}`;
}

function formatTrade(trade: Trade | undefined): string {
  return trade ? `${trade.side.padEnd(4)} ${String(trade.size).padStart(3)} at ${trade.price}` : '';
}
