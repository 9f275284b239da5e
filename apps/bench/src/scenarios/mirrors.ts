import { catchUpOnBulk, catchUpOnExchange, type CatchUp } from '../mirrors/catch-up';
import { timeFinality } from '../mirrors/finality';
import { interleave, median, millis, percentile, perSecond, printTable, progress, times } from '../report';
import type { Scenario, Settings } from '../scenario';

const COUNTS = { orders: 40_000, bulk: 400_000 };
/** At four blocks a second, the default of `--seconds` alone would give too few for a percentile. */
const FINALITY_RUNS = 3;

export const mirrors: Scenario = {
  name: 'mirrors',
  description: 'how fast a new mirror catches up, and how soon two of three mirrors make a block final',
  async run(settings) {
    await compareCatchUp(settings);
    await compareFinality(settings);
  },
};

async function compareCatchUp({ rounds, scale }: Settings): Promise<void> {
  const variants = [
    ['The exchange, with its app and state roots', () => catchUpOnExchange(Math.ceil(COUNTS.orders * scale))],
    ['`bulk`, without an app', () => catchUpOnBulk(Math.ceil(COUNTS.bulk * scale))],
  ] as const;
  const results = await interleave(rounds, variants, async ([name, measure]) => {
    const run = await measure();
    progress(`${name}: written at ${perSecond(run.written)}, copied at ${perSecond(run.copied)}`);
    return run;
  });
  printTable(
    ['Chain', 'Written', 'Copied', 'Ratio', "The mirror's start"],
    results.map((runs, i) => {
      const middle = (of: (run: CatchUp) => number): number => median(runs.map(of));
      return [
        variants[i]?.[0] ?? '',
        perSecond(middle(({ written }) => written)),
        perSecond(middle(({ copied }) => copied)),
        times(middle(({ written, copied }) => copied / written)),
        millis(middle(({ startMs }) => startMs)),
      ];
    }),
  );
}

async function compareFinality({ rounds, seconds }: Settings): Promise<void> {
  const variants = [
    ['10 requests a second', 10],
    ['50 requests a second', 50],
  ] as const;
  const results = await interleave(rounds, variants, async ([name, rate]) => {
    const delays = await timeFinality(rate, seconds * FINALITY_RUNS);
    progress(`${name}: ${delays.length} blocks, median ${millis(median(delays))}`);
    return delays;
  });
  printTable(
    ['From sealed to final', 'Blocks', 'p50', 'p99'],
    results.map((runs, i) => {
      const delays = runs.flat();
      const name = variants[i]?.[0] ?? '';
      return [name, String(delays.length), millis(median(delays)), millis(percentile(delays, 0.99))];
    }),
  );
}
