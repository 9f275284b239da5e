import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { startServer } from './support/process';
import { RPC_API_KEY, startRpcProxy } from './support/rpc-proxy';

const [{ key, address }] = ANVIL_ACCOUNTS;

function writeConfig(config: object) {
  const file = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(file, JSON.stringify(config));
  return ['--config', file];
}

test('settlement on anvil takes a transaction to finalized across a kill, an outage and a reorg', async () => {
  const anvil = await startAnvil();
  await anvil.mine(4);
  const proxy = await startRpcProxy(anvil.url);
  const settlement = { kind: 'evm', rpc: proxy.url, keyEnv: 'SETTLE_KEY', pollMs: 10 };
  const block = { timeMs: 10 };
  const args = writeConfig({ chains: { main: { settlement, block }, other: { block } } });
  const options = { args, env: { SETTLE_KEY: key } };
  const first = await startServer(options);
  const chain = connect({ url: first.url });
  const settler = async () =>
    (await chain.node.status()).actors.find((each) => each.chain === 'main' && each.actor === 'settler');
  const pooled = async () => Number((await anvil.rpc<{ pending: string }>('txpool_status')).pending);

  // The kill comes at the worst moment: anvil has the post, and the node never hears so.
  const sent = new Promise((resolve) => {
    proxy.answer = async ({ method }, forward) => {
      const answer = await forward();
      return method === 'eth_sendRawTransaction' ? (resolve(null), 'hang') : answer;
    };
  });
  const { id } = await chain.submit('hello');
  const isStatus = (status: string) =>
    eventually(async () => expect((await chain.tx(id)).status).toBe(status));
  await sent;
  await first.kill();
  await anvil.mine(3);

  proxy.answer = () => 503;
  const second = await startServer({ ...options, data: first.data, port: first.port });
  await eventually(async () =>
    expect(await settler()).toMatchObject({
      state: 'evm.retrying',
      health: 'running',
      error: 'eth_chainId failed: HTTP 503',
    }),
  );
  await connect({ url: first.url, chain: 'other' }).submit('unaffected', { wait: 'finalized' });
  expect(await chain.node.isReady()).toBe(true);
  expect((await chain.tx(id)).status).toBe('sealed');
  const statusInOutage = JSON.stringify(await chain.node.status());

  proxy.answer = null;
  await isStatus('safe');
  await anvil.reorg(3);
  await isStatus('sealed');
  await eventually(async () => expect(await pooled()).toBe(1));
  await anvil.mine(5);
  await isStatus('finalized');

  const sends = proxy.requests.filter(({ method }) => method === 'eth_sendRawTransaction');
  expect(new Set(sends.map(({ params }) => params[0])).size).toBe(1);
  expect(await anvil.rpc('eth_getTransactionCount', address, 'pending')).toBe('0x1');

  // Killed again, so that the journal is still in RocksDB's log, which is not compressed.
  await second.kill();
  const files = readdirSync(first.data, { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join();
  expect(stored).toContain('PostFinalized');
  const everything = [stored, first.stderr(), second.stderr(), statusInOutage].join();
  for (const secret of [key.slice(2), Buffer.from(key.slice(2), 'hex').toString('latin1'), RPC_API_KEY])
    expect(everything.includes(secret)).toBe(false);
});

test('an operator settles by hand over HTTP', async () => {
  const args = writeConfig({ chains: { main: { settlement: { kind: 'manual' }, block: { timeMs: 10 } } } });
  const adminToken = 'an-admin-token-for-tests';
  const { url } = await startServer({ args, env: { PAWL_ADMIN_TOKEN: adminToken } });
  const chain = connect({ url, adminToken });
  const { id } = await chain.submit('hello', { wait: 'sealed' });
  await chain.admin.settle({ safe: 1 });
  expect((await chain.tx(id)).status).toBe('safe');
  await chain.admin.settle({ finalized: 1 });
  expect((await chain.tx(id)).status).toBe('finalized');
  await expect(chain.admin.settle({ safe: 0 })).rejects.toMatchObject({ status: 409, code: 'conflict' });
});
