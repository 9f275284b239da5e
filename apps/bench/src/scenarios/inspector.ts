import { setTimeout as sleep } from 'node:timers/promises';
import type { EventPage, Moment, Overview } from '@pawl/protocol';
import { BULK, drive, MANY, measure, using, type Shape } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { interleave, median, millis, percentile, perSecond, printTable, progress, times } from '../report';
import type { Scenario, Settings } from '../scenario';

const JUMPS = 100;

/** What a tab asks, and how often. No browser runs here, since it would take its own share of the cores. */
type Polls = readonly (readonly [everyMs: number, ask: (pawl: Pawl) => Promise<unknown>])[];

async function ask<T>({ url }: Pawl, question: string): Promise<T> {
  const response = await fetch(`${url}/inspector/api/${question}`);
  if (!response.ok) throw new Error(`The inspector answered ${question} with ${await response.text()}`);
  return (await response.json()) as T;
}

const OVERVIEW = [500, (pawl: Pawl) => ask(pawl, 'overview')] as const;

const seenUpTo = new WeakMap<Pawl, number>();

async function newEvents(pawl: Pawl): Promise<number> {
  const { end } = await ask<EventPage>(pawl, `events?floor=${seenUpTo.get(pawl) ?? 1}`);
  seenUpTo.set(pawl, end);
  return end;
}

async function followJournal(pawl: Pawl): Promise<void> {
  await ask(pawl, `moment?offset=${(await newEvents(pawl)) - 1}`);
}

const VARIANTS: readonly { name: string; args: readonly string[]; polls: Polls }[] = [
  { name: 'off', args: [], polls: [] },
  { name: 'on, no tab', args: ['--inspect'], polls: [] },
  { name: 'on, System open', args: ['--inspect'], polls: [OVERVIEW, [1000, newEvents]] },
  { name: 'on, Journal open and live', args: ['--inspect'], polls: [OVERVIEW, [1000, followJournal]] },
];

async function whilePolling<T>(pawl: Pawl, polls: Polls, work: () => Promise<T>): Promise<T> {
  let working = true;
  const polling = polls.map(async ([everyMs, poll]) => {
    while (working) await poll(pawl).then(() => sleep(everyMs));
  });
  const [result] = await Promise.all([work().finally(() => (working = false)), ...polling]);
  return result;
}

async function measureCost({ seconds, rounds }: Settings): Promise<void> {
  const results = await interleave(rounds, VARIANTS, ({ name, args, polls }) =>
    using(startPawl({ args }), async (pawl) => {
      const run = await whilePolling(pawl, polls, () => measure(pawl, BULK, seconds));
      progress(`${name}: ${perSecond(run.rate)}`);
      return run;
    }),
  );
  const rates = results.map((runs) => median(runs.map(({ rate }) => rate)));
  const cpu = results.map((runs) => median(runs.map(({ cpuSeconds, txs }) => (cpuSeconds * 1e6) / txs)));
  printTable(
    ['Inspector', 'Bulk throughput', 'Against off', 'CPU a transaction'],
    VARIANTS.map(({ name }, i) => [
      name,
      perSecond(rates[i] ?? NaN),
      times((rates[i] ?? NaN) / (rates[0] ?? NaN)),
      `${cpu[i]?.toFixed(1)} µs`,
    ]),
  );
}

/** Bulk makes few large events, and many small callers make many small ones, of which a jump replays more. */
function measureJumps(shape: Shape, txs: number): Promise<string[]> {
  return using(startPawl({ args: ['--inspect'] }), async (pawl) => {
    await drive(pawl, shape, { txs });
    const last = (await ask<Overview>(pawl, 'overview')).watermarks.low;
    const durations: number[] = [];
    for (let jump = 0; jump < JUMPS; jump++) {
      const offset = 1 + Math.floor(Math.random() * last);
      const began = performance.now();
      const [{ row }] = await Promise.all([
        ask<Moment>(pawl, `moment?offset=${offset}`),
        ask(pawl, `events?before=${offset + 1}`),
      ]);
      durations.push(performance.now() - began);
      if (row.offset !== offset) throw new Error(`A jump to ${offset} came to ${row.offset}`);
    }
    return [
      shape.name,
      String(txs),
      String(last),
      millis(median(durations)),
      millis(percentile(durations, 1)),
    ];
  });
}

export const inspector: Scenario = {
  name: 'inspector',
  description: 'what the inspector costs bulk, and a jump to any offset in a million transactions',
  async run(settings) {
    await measureCost(settings);
    const txs = Math.ceil(1_000_000 * settings.scale);
    const rows = [await measureJumps(BULK, txs), await measureJumps(MANY, txs)];
    printTable(['Written as', 'Transactions', 'Events', `Median of ${JUMPS} jumps`, 'Slowest'], rows);
  },
};
