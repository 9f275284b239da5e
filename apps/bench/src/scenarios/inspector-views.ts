import { setTimeout as sleep } from 'node:timers/promises';
import { linkTo, timeToShow, withWindow } from '../inspector/tab';
import { APP, visitsOf } from '../inspector/views';
import { BULK, drive, using } from '../load';
import { startWithApp, type Pawl } from '../pawl';
import { median, millis, percentile, printTable, progress } from '../report';
import type { Scenario } from '../scenario';

const VISITS_A_ROUND = 3;
/** A view that is left may have a request on its way. */
const REST_MS = 150;
const CHAIN = { stateRoots: {}, mempool: {}, inbox: [{ chain: 'main', topic: 'none' }] };

async function fill(pawl: Pawl, txs: number): Promise<void> {
  // The reverts write no key.
  await drive(pawl, BULK, { txs: Math.ceil(1.002 * txs) });
  const chain = pawl.client();
  const { number } = await chain.block('latest');
  await chain.proveState('last', { minBlock: number });
  progress(`${(await chain.info()).size} transactions in ${number} blocks`);
}

export const inspectorViews: Scenario = {
  name: 'inspector-views',
  description:
    'how long each view of the inspector takes to open, on a million transactions and a million keys',
  run: ({ rounds, scale }) =>
    using(startWithApp(APP, CHAIN, { args: ['--inspect'] }), async (pawl) => {
      await fill(pawl, 1_000_000 * scale);
      const times = new Map<string, number[][]>();
      const note = (name: string, taken: number[]): unknown =>
        times.set(name, [...(times.get(name) ?? []), taken]);
      await withWindow(async (page) => {
        for (let visit = 0; visit < VISITS_A_ROUND * rounds; visit++) {
          await page.goto('about:blank');
          await page.goto(linkTo(pawl, 'node'));
          await page.getByText('runs alone').waitFor();
          note('The page itself, loaded anew', [await page.evaluate(() => performance.now())]);
          for (const { name, route, opens, ends } of await visitsOf(pawl)) {
            await timeToShow(page, 'none', ['There is no view']);
            await sleep(REST_MS);
            note(name, await timeToShow(page, route, ends ? [opens, ends] : [opens]));
          }
        }
      });
      const rows = Array.from(times, ([name, visits]) => {
        const [opened, ended] = [0, 1].map((i) => visits.flatMap((taken) => taken[i] ?? [])) as [
          number[],
          number[],
        ];
        return [
          name,
          millis(median(opened)),
          millis(percentile(opened, 1)),
          ended.length > 0 ? millis(median(ended)) : '',
        ];
      });
      printTable(
        ['View', `Opens, median of ${VISITS_A_ROUND * rounds}`, 'Slowest', 'Has checked and found all'],
        rows,
      );
      console.log('Target: each view opens within 300 ms.');
    }),
};
