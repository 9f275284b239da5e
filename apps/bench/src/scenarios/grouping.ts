import { compareRates } from '../comparison';
import { BULK, drive, using, WARM_UP_SECONDS } from '../load';
import { startPawl, startWithApp, type Pawl } from '../pawl';
import type { Scenario } from '../scenario';

const DAY_MS = 86_400_000;

/** Never finishes its first transaction, which holds block production still in an unchanged node. */
const STANDSTILL = `export default { name: 'standstill', version: '1', execute: () => new Promise(() => {}) };`;

async function bulkRate(pawl: Pawl, seconds: number): Promise<{ rate: number; txs: number }> {
  const withoutFlush = { callers: pawl.callers, catchUp: () => Promise.resolve() };
  const warmUp = await drive(withoutFlush, BULK, { seconds: WARM_UP_SECONDS });
  const { rate, txs } = await drive(withoutFlush, BULK, { seconds });
  return { rate, txs: warmUp.txs + txs };
}

export const grouping: Scenario = {
  name: 'grouping',
  description: 'what block production costs bulk writes to a chain without an app',
  run: ({ seconds, rounds }) =>
    compareRates(rounds, {
      'no blocks': () =>
        using(
          startWithApp(STANDSTILL, { block: { txTimeoutMs: DAY_MS } }),
          async (pawl) => (await bulkRate(pawl, seconds)).rate,
        ),
      blocks: () =>
        using(startPawl(), async (pawl) => {
          const { rate, txs } = await bulkRate(pawl, seconds);
          const { executedTo } = await pawl.client().listState();
          if (executedTo < 0.9 * txs)
            throw new Error(`Blocks held only ${executedTo} of ${txs} transactions`);
          return rate;
        }),
    }),
};
