import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect } from 'pawl/client';
import { DEPOSITED, ledgerId } from '../apps/ledger/src/claim';
import { demoWallet } from '../apps/ledger/src/wallet';
import { EMITTER_CODE, startAnvil } from './support/anvil';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { startServer } from './support/process';

const ROOT = join(__dirname, '..');

test('the demo moves money across, survives its kill, and ends by itself', async () => {
  const { stdout } = await promisify(execFile)('npm', ['run', '--silent', 'demo'], {
    cwd: ROOT,
    timeout: 55_000,
  });
  expect(stdout).toContain('Already claimed');
  expect(stdout).toMatch(/block 2 of west is open, with 100 transactions/i);
  expect(stdout).toMatch(/east +alice 700\n +west +bob 200 +carol 100\n/);
  expect(stdout).toMatch(/cross-finalized +1 [0-9a-f]{8} +2 [0-9a-f]{8}\n/);
});

test('a deposit on anvil is paid once it is finalized there, and only once, across a kill and a move to the inbox', async () => {
  const anvil = await startAnvil();
  const vault = `0x${'ab'.repeat(20)}`;
  await anvil.rpc('anvil_setCode', vault, EMITTER_CODE);
  await anvil.mine(4);
  const main = {
    app: join(ROOT, 'apps/ledger/src/app.ts'),
    params: { vaults: { l1: { address: vault, startBlock: 0 } } },
    block: { timeMs: 10 },
  };
  const l1 = { rpc: anvil.url, chainId: anvil.chainId, startBlock: 0, pollMs: 10 };
  const config = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(config, JSON.stringify({ origin: 'ledger.test', chains: { main }, follow: { l1 } }));
  const args = ['--config', config];
  const server = await startServer({ args });
  const [ledger, followed] = [connect({ url: server.url }), connect({ url: server.url, chain: 'l1' })];

  const { account } = demoWallet('bob');
  await anvil.send(
    vault,
    DEPOSITED + ledgerId('ledger.test/main') + account + (250).toString(16).padStart(64, '0'),
  );
  await anvil.mine();
  const [deposit] = await eventually(async () => {
    const { logs } = await followed.logs({ address: vault, topic: DEPOSITED });
    expect(logs).toHaveLength(1);
    return logs;
  });
  const { block, logIndex } = deposit ?? {};
  const claim = (attempt: number) =>
    ledger.submit(JSON.stringify({ claim: { chain: 'l1', block, logIndex }, attempt }), { wait: 'executed' });

  expect((await claim(0)).receipt).toMatchObject({ code: 'not_yet' });
  await anvil.mine(4);
  await eventually(async () => expect((await followed.heads()).crossFinalized?.number).toBe(block));
  const paid = await claim(1);
  expect(paid.receipt).toMatchObject({
    output: { to: account, amount: '250' },
    consumed: [{ chain: 'l1', block }],
  });

  await server.kill();
  const inbox = [{ chain: 'l1', address: vault }];
  writeFileSync(
    config,
    JSON.stringify({ origin: 'ledger.test', chains: { main: { ...main, inbox } }, follow: { l1 } }),
  );
  await startServer({ args, data: server.data, port: server.port });
  expect((await claim(2)).receipt).toMatchObject({ reason: 'Already claimed, by transaction 1' });

  // The inbox delivers both deposits, and only the new one is paid.
  await anvil.send(vault, DEPOSITED + ledgerId('ledger.test/main') + account + '7'.padStart(64, '0'));
  await anvil.mine(5);
  await eventually(async () => expect((await ledger.state(`balance/${account}`)).value).toBe('257'));
  const reasons = [];
  for await (const { reason } of ledger.followReceipts({ to: (await ledger.info()).size }))
    reasons.push(reason);
  expect(reasons.filter((reason) => reason?.startsWith('Already claimed'))).toHaveLength(2);
  expect((await ledger.tx(paid.id, { wait: 'finalized' })).status).toBe('finalized');
});
