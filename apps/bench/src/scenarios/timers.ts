import { setTimeout as sleep } from 'node:timers/promises';
import { compareBuilds } from '../comparison';
import { using } from '../load';
import { startWithApp, type Pawl } from '../pawl';
import { mebibytes, median, millis, perSecond } from '../report';
import type { Scenario } from '../scenario';

const TIMERS = { waiting: 1_000_000, perTx: 1000, burst: 100_000, lone: 30 };
const YEAR_MS = 365 * 24 * 3_600_000;
const SETTINGS = { block: { timeMs: 10 }, maxUnexecutedTxs: 20 };
/** Long enough for a cache to fill, if anything were to go into it. */
const SETTLE_MS = 5000;

const APP = `export default {
  name: 'timers',
  version: '1',
  execute(tx, ctx) {
    const { name, count, at } = tx.json();
    for (let i = 0; i < count; i++) ctx.schedule(name + '/' + i, at, { i });
  },
  async onTimer({ at }, ctx) {
    ctx.set('fired', (await ctx.get('fired')) + 1);
    return Date.now() - at;
  },
};`;

const ROWS = {
  none: ['Memory of the node and its app, with no timer waiting', mebibytes],
  million: ['The same, with a million waiting', mebibytes],
  lateMs: ['How late a lone timer fires beside that million: median', millis],
  rate: ['Timers that are all due at once', perSecond],
} as const;

export const timers: Scenario = {
  name: 'timers',
  description: 'what a million waiting timers cost',
  run: (settings) =>
    compareBuilds(settings, ROWS, async (program) => {
      const scaled = (count: number): number => Math.ceil(count * settings.scale);
      const withWaiting = async (count: number): Promise<Pawl> => {
        const first = await startWithApp(APP, SETTINGS, { program });
        await schedule(first, 'waiting', count, Date.now() + YEAR_MS);
        await first.catchUp();
        await first.close();
        return startWithApp(APP, SETTINGS, { program, directory: first.directory });
      };
      const none = await using(withWaiting(0), async (pawl) => (await inUse(pawl)).bytes);
      return using(withWaiting(scaled(TIMERS.waiting)), async (pawl) => {
        const { bytes, lateMs } = await inUse(pawl);
        return { none, million: bytes, lateMs, rate: await burstRate(pawl, scaled(TIMERS.burst)) };
      });
    }),
};

async function schedule(pawl: Pawl, name: string, total: number, at: number): Promise<void> {
  for (let done = 0; done < total; done += TIMERS.perTx) {
    const body = JSON.stringify({ name: `${name} ${done}`, count: Math.min(TIMERS.perTx, total - done), at });
    await pawl.client().submit(body, { wait: 'executed' });
  }
}

/** Fires some timers one by one, and then reads the memory. */
async function inUse(pawl: Pawl): Promise<{ bytes: number; lateMs: number }> {
  const chain = pawl.client();
  const lateness: number[] = [];
  for (let i = 0; i < TIMERS.lone; i++) {
    const { index } = await chain.submit(
      JSON.stringify({ name: `lone ${i}`, count: 1, at: Date.now() + 50 }),
    );
    for await (const { output } of chain.followReceipts({ from: index + 1, to: index + 2 }))
      lateness.push(Number(output));
  }
  await sleep(SETTLE_MS);
  return { bytes: pawl.usage().peakBytes, lateMs: median(lateness) };
}

async function burstRate(pawl: Pawl, count: number): Promise<number> {
  const chain = pawl.client();
  const at = Date.now() + 1000 + count / 10;
  await schedule(pawl, 'burst', count, at);
  if (Date.now() > at) throw new Error('The timers were due before all of them were set');
  while (Number((await chain.state('fired')).value) < TIMERS.lone + count) await sleep(20);
  return (1000 * count) / (Date.now() - at);
}
