import { writeFileSync } from 'node:fs';
import { barChart, type Panel } from '../chart';
import { LONE, measure, SHAPES, using, type Load, type Target } from '../load';
import { startPawl } from '../pawl';
import { startPostgres } from '../peers/postgres';
import { startRedis } from '../peers/redis';
import type { Usage } from '../processes';
import { interleave, mebibytes, median, millis, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

const SYSTEMS: readonly (readonly [string, () => Promise<Target>])[] = [
  ['Pawl', startPawl],
  ['Redis', startRedis],
  ['PostgreSQL', startPostgres],
];

export const shapes: Scenario = {
  name: 'shapes',
  description: 'one caller, many small callers and bulk callers; with --peers, against Redis and PostgreSQL',
  async run({ seconds, rounds, peers, chart }) {
    const systems = peers ? SYSTEMS : SYSTEMS.slice(0, 1);
    const rows: string[][] = [];
    const ratios: string[][] = [];
    const panels: Panel[] = [];
    for (const shape of SHAPES) {
      const results = await interleave(rounds, systems, async ([name, start]) => {
        const run = await using(start(), (target) => measure(target, shape, seconds));
        progress(`${shape.name}, ${name}: ${perSecond(run.rate)}, p50 ${millis(run.p50Ms)}`);
        return run;
      });
      const medians = (of: (run: Load & Usage) => number): number[] =>
        results.map((runs) => median(runs.map(of)));
      const columns = [
        medians(({ rate }) => rate).map(perSecond),
        medians(({ p50Ms }) => p50Ms).map(millis),
        medians(({ p99Ms }) => p99Ms).map(millis),
        medians(({ cpuSeconds, txs }) => (cpuSeconds * 1e6) / txs).map((micros) => `${micros.toFixed(1)} µs`),
        medians(({ peakBytes }) => peakBytes).map(mebibytes),
      ];
      systems.forEach(([name], i) =>
        rows.push([shape.name, name, ...columns.map((column) => column[i] ?? '')]),
      );

      const [measured, format, better] =
        shape === LONE ? ['median latency', millis, 'lower'] : ['throughput', perSecond, 'higher'];
      const scores = medians((run) => (shape === LONE ? run.p50Ms : run.rate));
      const [own = NaN, ...others] = scores;
      ratios.push([
        `${shape.name} ${measured}`,
        times(own / (better === 'lower' ? Math.min(...others) : Math.max(...others))),
      ]);
      const bars = scores.map((value, i) => ({ name: systems[i]?.[0] ?? '', value, label: format(value) }));
      panels.push({ title: `${shape.name}: ${measured}, ${better} is better`, bars });
    }
    printTable(['Shape', 'System', 'Throughput', 'p50', 'p99', 'CPU a transaction', 'Peak memory'], rows);
    if (chart) writeFileSync(chart, barChart(panels));
    if (peers) printTable(['Against the better peer', 'Pawl'], ratios);
  },
};
