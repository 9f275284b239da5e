/** `npm run demo`: two ledgers on a real node, a payment between them, and a kill in the middle of a block. */
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { connect, type Chain, type Heads } from 'pawl/client';
import type { Claim } from '../claim';
import { demoWallet } from '../wallet';
import { report, serve, type Server } from './pawl';
import { confirm, say, step, table } from './print';

const NAMES = ['east', 'west'] as const;
const PAYMENTS = 100;
const HEADS = {
  'local-unsafe': 'localUnsafe',
  'cross-unsafe': 'crossUnsafe',
  'local-safe': 'localSafe',
  'cross-safe': 'crossSafe',
  'local-finalized': 'localFinalized',
  'cross-finalized': 'crossFinalized',
} as const;

const wallets = { alice: demoWallet('alice'), bob: demoWallet('bob'), carol: demoWallet('carol') };
const { alice, bob, carol } = wallets;
const adminToken = randomUUID();
const directory = mkdtempSync(join(tmpdir(), 'pawl-demo-'));
const data = join(directory, 'data');
process.once('exit', () => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

step('Start a node with two ledgers');
let node = await start();
say(`pawl is listening on ${node.url}`);
await showBalances();
const { verifierKey: westKey } = await node.west.info();

step('Move money across');
const toWest = { origin: 'ledger.example/east', to: bob.account, toChain: 'west', amount: '300', nonce: 0 };
const sent = await node.east.submit(JSON.stringify(alice.transfer(toWest)), { wait: 'executed' });
await node.east.admin.flush();
const source = { chain: 'east', block: sent.block ?? 0, logIndex: sent.receipt?.logs[0]?.logIndex ?? 0 };
say(`alice sends 300 to bob on west, which leaves log ${source.logIndex} in block ${source.block} of east.`);
const delivery = await node.west
  .followReceipts({ topic: 'claimed', signal: AbortSignal.timeout(30_000) })
  .next();
confirm(!delivery.done, "west's inbox delivers that log, and bob is paid");
const refusal = await claim({ claim: source });
confirm(refusal !== null, `a relayer that names the same log reverts: "${refusal}"`);
await node.west.admin.flush();
await showBalances();

step('Kill the node in the middle of a block');
const payments = Array.from({ length: PAYMENTS }, (_, nonce) =>
  JSON.stringify(bob.transfer({ origin: 'ledger.example/west', to: carol.account, amount: '1', nonce })),
);
await node.west.submitMany(payments, { wait: 'executed' });
say(`bob pays carol 1, ${PAYMENTS} times over.`);
const pending = await node.west.pendingBlock({ receipts: true });
if (!pending) throw new Error('The demo expected a block to be open');
say(`Block ${pending.number} of west is open, with ${pending.end - pending.start} transactions in it.`);
const checkpoint = join(directory, 'checkpoint');
await report('verify', '--url', node.url, '--chain', 'west', '--key', westKey ?? '', '--save', checkpoint);
await node.kill('SIGKILL');
say('kill -9. No warning, and no time to tidy up.');

step('Start it again');
node = await start();
const recovered = await node.west.block(pending.number, { receipts: true });
confirm(
  isDeepStrictEqual(recovered.receipts, pending.receipts),
  `block ${recovered.number} is sealed, with the very ${recovered.receipts?.length} receipts that were shown before`,
);
const retries = await node.west.submitMany(payments);
confirm(
  retries.every((result) => 'duplicate' in result && result.duplicate),
  `bob, unsure, sends all ${PAYMENTS} again: each gets its first place, and none is paid twice`,
);
const supply = await showBalances();
confirm(supply === 1000n, `all ${supply} is there`);

step('Verify it from outside, with only the public key');
await node.west.admin.flush();
await verify('east', (await node.east.info()).verifierKey, [], 'tells one history');
await verify('west', westKey, ['--since', checkpoint], 'extends what it signed before the kill');

step('Watch the heads settle');
const heads = await Promise.all(NAMES.map((name) => finalHeads(node[name])));
table([
  ['', ...NAMES],
  ...Object.entries(HEADS).map(([label, level]) => [
    label,
    ...heads.map((each) => `${each[level]?.number} ${each[level]?.hash.slice(0, 8)}`),
  ]),
]);
say(`Cross heads count what a block depends on: west is no safer than block ${source.block} of east.`);

await node.kill('SIGTERM');
console.log('\nThe app is apps/ledger/src/app.ts. To start your own: pawl init\n');

async function start(): Promise<Server & Record<(typeof NAMES)[number], Chain>> {
  const server = await serve(data, adminToken);
  const chain = (name: string): Chain => connect({ url: server.url, chain: name, adminToken });
  return { ...server, east: chain('east'), west: chain('west') };
}

/** Null if it was paid, and otherwise why not. */
async function claim(body: Claim): Promise<string | null> {
  const { receipt } = await node.west.submit(JSON.stringify(body), { wait: 'executed' });
  return receipt?.outcome === 'succeeded' ? null : String(receipt?.reason);
}

/** Gives their sum. */
async function showBalances(): Promise<bigint> {
  const rows = [];
  let sum = 0n;
  for (const name of NAMES) {
    const { entries } = await node[name].listState({ prefix: 'balance/' });
    const held = Object.entries(wallets).flatMap(([owner, { account }]) =>
      entries.filter(({ key }) => key.endsWith(account)).map(({ value }) => `${owner} ${value as string}`),
    );
    for (const { value } of entries) sum += BigInt(value as string);
    rows.push([name, held.join('   ') || '(empty)']);
  }
  table(rows);
  return sum;
}

async function verify(chain: string, key: string | null, flags: string[], finding: string): Promise<void> {
  const args = ['--url', node.url, '--chain', chain, '--key', key ?? '', ...flags];
  const { ok, blocks, size } = await report<{ ok: boolean; blocks: number; size: number }>('verify', ...args);
  confirm(ok, `pawl verify: ${chain} ${finding} (blocks: ${blocks}, transactions: ${size})`);
}

async function finalHeads(chain: Chain): Promise<Heads> {
  for await (const each of chain.followHeads({ signal: AbortSignal.timeout(30_000) })) {
    if (each.crossFinalized?.number === each.localUnsafe?.number) return each;
  }
  throw new Error('The stream of heads ended');
}
