import { BULK, drive, using } from '../load';
import { startPawl } from '../pawl';
import { mebibytes, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

export const growth: Scenario = {
  name: 'growth',
  description: 'bulk throughput in each of the first ten million transactions',
  run: ({ scale }) =>
    using(startPawl(), async (pawl) => {
      const txs = Math.ceil(1_000_000 * scale);
      const rates: number[] = [];
      const rows: string[][] = [];
      for (let million = 1; million <= 10; million++) {
        const { rate } = await drive(pawl, BULK, { txs });
        progress(`${million * txs} transactions: ${perSecond(rate)}`);
        rates.push(rate);
        rows.push([
          String(million * txs),
          perSecond(rate),
          times(rate / (rates[0] ?? NaN)),
          mebibytes(pawl.usage().peakBytes),
        ]);
      }
      await pawl.verify(10 * txs);
      printTable(['Up to', 'Throughput', 'Against the first', 'Peak memory'], rows);
    }),
};
