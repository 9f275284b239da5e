import { linkTo, withWindow } from '../inspector/tab';
import { APP } from '../inspector/views';
import { BULK, measure, using } from '../load';
import { startPawl, startWithApp, type Pawl, type PawlOptions } from '../pawl';
import { interleave, median, perSecond, printTable, progress, times } from '../report';
import type { Scenario, Settings } from '../scenario';

interface Variant {
  readonly name: string;
  readonly args: readonly string[];
  readonly route?: string;
}

const tab = (name: string, route: string): Variant => ({ name: `${name} open`, args: ['--inspect'], route });
const OFF = { name: 'off', args: [] };

const WITHOUT_APP = [
  OFF,
  { name: 'on, no tab', args: ['--inspect'] },
  tab('System', 'system'),
  tab('Journal', 'journal'),
  tab('the chain', 'chains/main'),
  tab('an actor', 'actors/main/block-producer'),
];
/** These views need a state. */
const WITH_APP = [OFF, tab('State', 'state/main?prefix=account/'), tab('a busy key', 'state/main?key=last')];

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

async function compare(
  title: string,
  variants: readonly Variant[],
  start: (options: PawlOptions) => Promise<Pawl>,
  { seconds, rounds }: Settings,
): Promise<void> {
  const results = await interleave(rounds, variants, ({ name, args, route }) =>
    using(start({ args }), async (pawl) => {
      const work = (): ReturnType<typeof measure> => measure(pawl, BULK, seconds);
      const run = await (route ? withTab(pawl, route, work) : work());
      progress(`${name}: ${perSecond(run.rate)}`);
      return run;
    }),
  );
  const rates = results.map((runs) => median(runs.map(({ rate }) => rate)));
  const cpu = results.map((runs) => median(runs.map(({ cpuSeconds, txs }) => (cpuSeconds * 1e6) / txs)));
  printTable(
    [title, 'Bulk throughput', 'Against off', "The node's CPU a transaction"],
    variants.map(({ name }, i) => [
      name,
      perSecond(rates[i] ?? NaN),
      times((rates[i] ?? NaN) / (rates[0] ?? NaN)),
      `${cpu[i]?.toFixed(1)} µs`,
    ]),
  );
}

export const inspector: Scenario = {
  name: 'inspector',
  description: 'what the inspector costs bulk, with a tab of Chromium open on the same cores',
  async run(settings) {
    await compare('Without an app', WITHOUT_APP, startPawl, settings);
    await compare(
      'With an app',
      WITH_APP,
      (options) => startWithApp(APP, { stateRoots: {} }, options),
      settings,
    );
    console.log('Target: at least 0.90× with a tab open.');
  },
};
