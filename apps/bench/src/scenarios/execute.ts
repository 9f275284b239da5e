import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareRates } from '../comparison';
import { BULK, drive, using, WARM_UP_SECONDS } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { makeDirectory } from '../processes';
import { interleave, mebibytes, median, perSecond, printTable, progress } from '../report';
import type { Scenario } from '../scenario';

const KEYS = 1_000_000;
const OPENING_BALANCE = 1000;
/** The load waits for execution after this many, so that the backlog stays within what a flush waits for. */
const TXS_PER_STRETCH = 100_000;
const DAY_MS = 86_400_000;

/** Moves 1 between two accounts that the body's random bytes pick. */
const TRANSFERS = `export default {
  name: 'transfers',
  version: '1',
  genesis(ctx) {
    for (let n = 0; n < ctx.params.keys; n++) ctx.set('account/' + n, ${OPENING_BALANCE});
  },
  async execute({ body }, ctx) {
    const view = new DataView(body.buffer, body.byteOffset);
    const [from, to] = [8, 12].map((at) => 'account/' + (view.getUint32(at) % ctx.params.keys));
    ctx.set(from, (await ctx.get(from)) - 1);
    ctx.set(to, (await ctx.get(to)) + 1);
  },
};`;

/** Never finishes its first transaction, which holds block production still in an unchanged node. */
const STANDSTILL = `export default { name: 'standstill', version: '1', execute: () => new Promise(() => {}) };`;

function startWithApp(source: string, chain: object, program?: string): Promise<Pawl> {
  const directory = makeDirectory();
  writeFileSync(join(directory, 'app.js'), source);
  return startPawl({ program, directory, config: { chains: { main: { app: 'app.js', ...chain } } } });
}

export async function measureExecution(
  scale: number,
  program?: string,
): Promise<{ cold: number; warm: number; peakBytes: number }> {
  const [keys, txs] = [Math.ceil(KEYS * scale), Math.ceil(500_000 * scale)];
  // Measured after a restart, so that the cache is cold and the peak is not that of a genesis of a million keys.
  const first = await startWithApp(TRANSFERS, { params: { keys } }, program);
  await first.client().submit('x'.repeat(16), { wait: 'sealed' });
  await first.kill();
  const config = { chains: { main: { app: 'app.js', params: { keys } } } };
  return using(startPawl({ program, directory: first.directory, config }), async (pawl) => {
    const stretch = Math.min(txs, TXS_PER_STRETCH);
    const cold = await drive(pawl, BULK, { txs: stretch });
    const total = { txs: 0, seconds: 0 };
    while (total.txs < txs) {
      const { txs: sent, seconds } = await drive(pawl, BULK, { txs: stretch });
      total.txs += sent;
      total.seconds += seconds;
    }
    const { peakBytes } = pawl.usage();
    await verifyBalances(pawl, keys, 1 + cold.txs + total.txs);
    progress(`execute: ${perSecond(cold.rate)} cold, then ${perSecond(total.txs / total.seconds)}`);
    return { cold: cold.rate, warm: total.txs / total.seconds, peakBytes };
  });
}

/** The run counts only if all of it executed, money moved, and none was made or lost. */
async function verifyBalances(pawl: Pawl, keys: number, txs: number): Promise<void> {
  const found = { sum: 0, changed: 0, executedTo: 0 };
  for (let after: string | null = ''; after !== null;) {
    const page = await pawl.client().listState({ after, limit: 10_000 });
    for (const { value } of page.entries) {
      found.sum += Number(value);
      found.changed += Number(value !== OPENING_BALANCE);
    }
    found.executedTo = page.executedTo;
    after = page.next;
  }
  if (
    found.sum !== keys * OPENING_BALANCE ||
    found.executedTo !== txs ||
    found.changed < Math.min(keys, txs) / 4
  )
    throw new Error(`After ${txs} transfers between ${keys} accounts, the state is ${JSON.stringify(found)}`);
}

async function bulkRate(pawl: Pawl, seconds: number): Promise<{ rate: number; txs: number }> {
  const withoutFlush = { callers: pawl.callers, catchUp: () => Promise.resolve() };
  const warmUp = await drive(withoutFlush, BULK, { seconds: WARM_UP_SECONDS });
  const { rate, txs } = await drive(withoutFlush, BULK, { seconds });
  return { rate, txs: warmUp.txs + txs };
}

export const execute: Scenario = {
  name: 'execute',
  description: 'an app that reads two keys and writes two, over a million keys, from submit to sealed block',
  async run({ rounds, scale }) {
    const [runs = []] = await interleave(rounds, [null], () => measureExecution(scale));
    const of = (field: keyof (typeof runs)[number]): number => median(runs.map((run) => run[field]));
    printTable(
      ['Keys', 'Just after a restart', 'From then on', 'Peak memory'],
      [
        [
          String(Math.ceil(KEYS * scale)),
          perSecond(of('cold')),
          perSecond(of('warm')),
          mebibytes(of('peakBytes')),
        ],
      ],
    );
  },
};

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
