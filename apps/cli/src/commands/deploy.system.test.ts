import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { getAddress } from 'viem';
import { ANVIL_ACCOUNTS, startAnvil } from '../../../../test/support/anvil';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { contractAt, OWNER, POSTER } from '../../../../test/support/contract';
import { eventually } from '../../../../test/support/eventually';
import { runPawl, startServer } from '../../../../test/support/process';
import { RPC_API_KEY, startRpcProxy } from '../../../../test/support/rpc-proxy';

const [{ key }] = ANVIL_ACCOUNTS;

async function startChain() {
  const anvil = await startAnvil();
  const proxy = await startRpcProxy(anvil.url);
  const env = { SETTLEMENT_RPC: proxy.url, SETTLEMENT_KEY: key };
  const deploy = (flags: string[] = [], more = {}) =>
    runPawl(['deploy', '--owner', OWNER, ...flags], { env: { ...env, ...more } });
  return { anvil, proxy, env, deploy };
}

test('the config that it prints takes a transaction to finalized in the new contract, across a kill', async () => {
  const { anvil, env, deploy } = await startChain();
  await anvil.rpc('evm_setAutomine', true);
  const { code, stdout, stderr } = await deploy();
  expect(code).toBe(0);
  expect(stdout + stderr).not.toMatch(new RegExp(`${RPC_API_KEY}|${key.slice(2)}`));
  const contract = contractAt(anvil, /contract: '(.+)'/.exec(stdout)[1]);
  expect([await contract.call('owner'), await contract.call('poster')]).toEqual(
    [OWNER, POSTER].map((each) => getAddress(each)),
  );

  const config = join(scratchDirectory(), 'pawl.yaml');
  const pasted = `${stdout}  pollMs: 20\n  intervalMs: 0\nblock: { timeMs: 10 }`.replace(/^/gm, '    ');
  writeFileSync(config, `chains:\n  main:\n${pasted}`);
  const options = { args: ['--config', config], env };
  const first = await startServer(options);
  const chain = connect({ url: first.url });
  const { id } = await chain.submit('hello');
  await eventually(async () => expect(await contract.call('size')).toBe(2n));
  await first.kill();
  await startServer({ ...options, data: first.data, port: first.port });
  await anvil.mine(4);
  await eventually(async () => expect((await chain.tx(id)).status).toBe('finalized'));
});

test('it names another poster, reports as JSON, and rides out an RPC that fails while it waits', async () => {
  const { anvil, proxy, deploy } = await startChain();
  const poster = `0x${'12'.repeat(20)}`;
  proxy.answer = async ({ method }, forward) => {
    if (method !== 'eth_getTransactionReceipt') return forward();
    proxy.answer = null;
    await anvil.mine();
    return 502;
  };
  const report = JSON.parse((await deploy(['--poster', poster, '--json'])).stdout);
  expect(report).toMatchObject({ chainId: 901, owner: OWNER, poster });
  expect(await contractAt(anvil, report.contract).call('poster')).toBe(poster);
});

test('a failure says what is wrong, and repeats neither the key nor the URL', async () => {
  const { anvil, proxy, deploy } = await startChain();
  async function fails(code: number, cause: RegExp, ...how: Parameters<typeof deploy>) {
    const result = await deploy(...how);
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(cause) });
    expect(result.stderr).not.toMatch(new RegExp(`${RPC_API_KEY}|${key.slice(2, 40)}`));
  }
  await fails(2, /--owner must be an address/, ['--owner', key]);
  await fails(2, /--poster has a wrong checksum/, ['--poster', getAddress(POSTER).replace('F', 'f')]);
  await fails(2, /--owner must not be the poster/, ['--owner', POSTER]);
  await fails(2, /--key-env names an environment variable that is not set/, ['--key-env', key]);
  await fails(2, /SETTLEMENT_KEY must hold a secp256k1 private key/, [], {
    SETTLEMENT_KEY: key.slice(0, -2),
  });
  await fails(1, /Gave up on the transaction 0x\w+ after 0 s: it is not mined. If .* is at 0x/, [
    '--timeout',
    '0',
  ]);
  await anvil.rpc('anvil_dropAllTransactions');
  await anvil.rpc('anvil_setBalance', POSTER, '0x38d7ea4c68000');
  await fails(1, /has 0.001 ether on chain 901, and the contract needs up to 0.00/);
  await anvil.rpc('anvil_setBalance', POSTER, '0x0');
  await fails(1, /has no funds on chain 901/);
  proxy.answer = () => 'cut';
  await fails(1, /cannot reach the EVM node/);
});
