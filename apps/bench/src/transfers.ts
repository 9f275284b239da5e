// An app that moves money between accounts, for the scenarios that need a large state.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BULK, drive } from './load';
import { startWithApp, type Pawl } from './pawl';
import { makeDirectory } from './processes';
import { progress } from './report';

export const KEYS = 1_000_000;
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
export interface Accounts {
  readonly directory: string;
  readonly keys: number;
  readonly txs: number;
}

export async function openAccounts(keys: number, program?: string): Promise<Accounts> {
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

export function restart(
  { directory: original, keys }: Accounts,
  program: string,
  chain: object = {},
): Promise<Pawl> {
  const directory = makeDirectory();
  cpSync(join(original, 'data'), join(directory, 'data'), { recursive: true });
  return startWithApp(TRANSFERS, { params: { keys }, ...chain }, { program, directory });
}

/** Waits until the cache has filled, and compactions have ended. */
export async function untilQuiet(pawl: Pawl): Promise<void> {
  for (let before = -Infinity, now; (now = pawl.usage().cpuSeconds) - before > 0.1; before = now)
    await sleep(1500);
}

export async function rateOf(pawl: Pawl, txs: number): Promise<number> {
  let seconds = 0;
  for (let left = txs; left > 0; left -= TXS_PER_STRETCH)
    seconds += (await drive(pawl, BULK, { txs: Math.min(left, TXS_PER_STRETCH) })).seconds;
  return txs / seconds;
}

/** A run counts only if all of it executed, money moved, and none was made or lost. */
export async function verifyBalances(pawl: Pawl, accounts: Accounts, txs: number): Promise<void> {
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
