import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compareBuilds } from '../comparison';
import { BULK, drive, LONE, using, WARM_UP_SECONDS } from '../load';
import { startWithApp, type Pawl } from '../pawl';
import { makeDirectory, removeDirectory } from '../processes';
import { mebibytes, millis, perSecond, progress, times } from '../report';
import type { Scenario } from '../scenario';

const KEYS = 1_000_000;
/** The default cache holds 1,340,000 of these keys. */
const MANY_KEYS = 4 * 1_340_000;
const KEYS_PER_OPENING = 20_000;
const OPENING_BALANCE = 1000;
/** The load waits for execution after this many, so that the backlog stays within what a flush waits for. */
const TXS_PER_STRETCH = 100_000;

/** Moves 1 between two accounts that the body's random bytes pick. A body in JSON opens a range of accounts. */
const TRANSFERS = `export default {
  name: 'transfers',
  version: '1',
  async execute(tx, ctx) {
    const { body } = tx;
    if (body[0] === 0x5b) {
      for (let [n, end] = tx.json(); n < end; n++) ctx.set('account/' + n, ${OPENING_BALANCE});
      return;
    }
    const view = new DataView(body.buffer, body.byteOffset);
    const [from, to] = [8, 12].map((at) => 'account/' + (view.getUint32(at) % ctx.params.keys));
    ctx.set(from, (await ctx.get(from)) - 1);
    ctx.set(to, (await ctx.get(to)) + 1);
  },
};`;

/** A stopped node's directory, with accounts in it. Each run starts on a copy. */
interface Accounts {
  readonly directory: string;
  readonly keys: number;
  readonly txs: number;
}

async function openAccounts(keys: number, program?: string): Promise<Accounts> {
  progress(`Opening ${keys} accounts`);
  const pawl = await startWithApp(
    TRANSFERS,
    { params: { keys }, block: { txTimeoutMs: 60_000 } },
    { program },
  );
  let txs = 0;
  for (let from = 0; from < keys; from += KEYS_PER_OPENING, txs++)
    await pawl.client().submit(`[${from},${Math.min(from + KEYS_PER_OPENING, keys)}]`, { wait: 'executed' });
  await pawl.catchUp();
  await pawl.kill();
  // The next start moves RocksDB's log into tables. That is done once, here, and not in each run.
  const again = await startWithApp(TRANSFERS, { params: { keys } }, { program, directory: pawl.directory });
  await untilQuiet(again);
  await again.kill();
  return { directory: pawl.directory, keys, txs };
}

function restart({ directory: original, keys }: Accounts, program: string): Promise<Pawl> {
  const directory = makeDirectory();
  cpSync(join(original, 'data'), join(directory, 'data'), { recursive: true });
  return startWithApp(TRANSFERS, { params: { keys } }, { program, directory });
}

/** Waits until the cache has filled, and compactions have ended. */
async function untilQuiet(pawl: Pawl): Promise<void> {
  for (let before = -Infinity, now; (now = pawl.usage().cpuSeconds) - before > 0.1; before = now)
    await sleep(1500);
}

async function rateOf(pawl: Pawl, txs: number): Promise<number> {
  let seconds = 0;
  for (let left = txs; left > 0; left -= TXS_PER_STRETCH)
    seconds += (await drive(pawl, BULK, { txs: Math.min(left, TXS_PER_STRETCH) })).seconds;
  return txs / seconds;
}

async function latencyOf(pawl: Pawl, seconds: number): Promise<{ p50Ms: number; txs: number }> {
  const chain = pawl.client();
  const target = {
    callers: async () => [([body]: readonly Buffer[]) => chain.submit(body ?? '', { wait: 'executed' })],
    catchUp: pawl.catchUp,
  };
  const warmUp = await drive(target, LONE, { seconds: WARM_UP_SECONDS });
  const { p50Ms, txs } = await drive(target, LONE, { seconds });
  return { p50Ms, txs: warmUp.txs + txs };
}

/** A run counts only if all of it executed, money moved, and none was made or lost. */
async function verifyBalances(pawl: Pawl, accounts: Accounts, txs: number): Promise<void> {
  const { keys } = accounts;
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
    found.executedTo !== accounts.txs + txs ||
    found.changed < Math.min(keys, txs) / 4
  )
    throw new Error(`After ${txs} transfers between ${keys} accounts, the state is ${JSON.stringify(found)}`);
}

const ROWS = {
  warm: ['Warm', perSecond],
  cold: ['Just after a restart', perSecond],
  coldShare: ['As a share of warm', times],
  large: ['With four times the state that the cache holds', perSecond],
  largeShare: ['As a share of warm', times],
  latency: ["One caller's median wait for `executed`", millis],
  peakBytes: ['Memory of all processes, warm', mebibytes],
} as const;

export const execute: Scenario = {
  name: 'execute',
  description: 'an app that reads two keys and writes two, over a million keys, from submit to sealed block',
  async run(settings) {
    const scaled = (count: number): number => Math.ceil(count * settings.scale);
    // The other build may be the older, so it writes the data.
    const few = await openAccounts(scaled(KEYS), settings.against);
    const many = await openAccounts(scaled(MANY_KEYS), settings.against);
    const txs = { cold: scaled(100_000), warm: scaled(300_000) };

    await compareBuilds(settings, ROWS, async (program) => {
      const fitting = await using(restart(few, program), async (pawl) => {
        const cold = await rateOf(pawl, txs.cold);
        await untilQuiet(pawl);
        const warm = await rateOf(pawl, txs.warm);
        const { peakBytes } = pawl.usage();
        await untilQuiet(pawl);
        const lone = await latencyOf(pawl, settings.seconds);
        await verifyBalances(pawl, few, txs.cold + txs.warm + lone.txs);
        return { cold, warm, peakBytes, latency: lone.p50Ms };
      });
      const large = await using(restart(many, program), async (pawl) => {
        // The same steps as for the warm rate, so that only the size of the state differs.
        await rateOf(pawl, txs.cold);
        await untilQuiet(pawl);
        const rate = await rateOf(pawl, txs.warm);
        await verifyBalances(pawl, many, txs.cold + txs.warm);
        return rate;
      });
      return { ...fitting, large, coldShare: fitting.cold / fitting.warm, largeShare: large / fitting.warm };
    });
    for (const { directory } of [few, many]) removeDirectory(directory);
  },
};
