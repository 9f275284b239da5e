import { linkTo, withWindow } from '../inspector/tab';
import { BULK, measure, using } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { interleave, median, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

const VARIANTS: readonly { name: string; args: readonly string[]; route?: string }[] = [
  { name: 'off', args: [] },
  { name: 'on, no tab', args: ['--inspect'] },
  { name: 'System open', args: ['--inspect'], route: 'system' },
  { name: 'Journal open and live', args: ['--inspect'], route: 'journal' },
  { name: 'the chain open', args: ['--inspect'], route: 'chains/main' },
];

function withTab<T>(pawl: Pawl, route: string, work: () => Promise<T>): Promise<T> {
  return withWindow(async (page) => {
    let answers = 0;
    page.on('response', () => answers++);
    await page.goto(linkTo(pawl, route));
    await page.locator('main .panel').first().waitFor();
    const [before, began] = [answers, performance.now()];
    const result = await work();
    // A tab that had stopped would cost nothing.
    if (answers - before < (performance.now() - began) / 1000)
      throw new Error(`The tab at ${route} has stopped asking`);
    return result;
  });
}

export const inspector: Scenario = {
  name: 'inspector',
  description: 'what the inspector costs bulk, with a tab of Chromium open on the same cores',
  async run({ seconds, rounds }) {
    const results = await interleave(rounds, VARIANTS, ({ name, args, route }) =>
      using(startPawl({ args }), async (pawl) => {
        const work = (): ReturnType<typeof measure> => measure(pawl, BULK, seconds);
        const run = await (route ? withTab(pawl, route, work) : work());
        progress(`${name}: ${perSecond(run.rate)}`);
        return run;
      }),
    );
    const rates = results.map((runs) => median(runs.map(({ rate }) => rate)));
    const cpu = results.map((runs) => median(runs.map(({ cpuSeconds, txs }) => (cpuSeconds * 1e6) / txs)));
    printTable(
      ['Inspector', 'Bulk throughput', 'Against off', "The node's CPU a transaction"],
      VARIANTS.map(({ name }, i) => [
        name,
        perSecond(rates[i] ?? NaN),
        times((rates[i] ?? NaN) / (rates[0] ?? NaN)),
        `${cpu[i]?.toFixed(1)} µs`,
      ]),
    );
    console.log('Target: at least 0.90× with a tab open.');
  },
};
