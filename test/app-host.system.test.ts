import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { demoWallet } from '../apps/ledger/src/wallet';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { childrenOf, isRunning, runPawl, startServer } from './support/process';

const EVAL_APP = `const run = (source, ctx) => new (async () => {}).constructor('ctx', source)(ctx);
  export default {
    name: 'eval',
    version: '1',
    genesis: (ctx) => ctx.set('born', ctx.chain),
    check: (tx, ctx) => run(tx.json().check ?? '', ctx),
    execute: (tx, ctx) => run(tx.json().execute ?? '', ctx),
  };`;

/** Writes an app and a config, and gives the arguments that serve them. */
function project(source: string, chains: object = { main: {} }, directory = scratchDirectory()) {
  writeFileSync(join(directory, 'app.ts'), source);
  const withApp = Object.entries(chains).map(([name, chain]) => [name, { app: 'app.ts', ...chain }]);
  const config = { origin: 'test.example', chains: Object.fromEntries(withApp) };
  writeFileSync(join(directory, 'pawl.yaml'), JSON.stringify(config));
  return ['--config', join(directory, 'pawl.yaml')];
}

const receiptOf = async (chain, body: object) =>
  (await chain.submit(JSON.stringify(body), { wait: 'executed' })).receipt;

test('a transaction that is fatal to V8 reverts, and the node goes on and starts again', async () => {
  const args = project(EVAL_APP);
  const first = await startServer({ args });
  const chain = connect({ url: first.url });
  const { id } = await chain.submit(JSON.stringify({ execute: `'x'.repeat(1.4e8).split('')` }));
  expect(await receiptOf(chain, { execute: 'return 1' })).toMatchObject({ index: 1, output: 1 });
  expect((await chain.tx(id)).receipt).toMatchObject({ outcome: 'reverted', code: 'limit' });
  expect((await chain.node.status()).chains[0].app).toEqual({ name: 'eval', version: '1' });
  expect((await first.kill()).stderr).toContain("The app's process ended");

  const second = await startServer({ args, data: first.data });
  expect(await receiptOf(connect({ url: second.url }), { execute: 'return 2' })).toMatchObject({
    index: 2,
    output: 2,
  });
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  "an app's processes end with the node after %s, even while they spin",
  async (signal) => {
    const server = await startServer({
      args: project(EVAL_APP, { main: { block: { txTimeoutMs: 600_000 } } }),
    });
    const post = (body) =>
      fetch(`${server.url}/v1/chains/main/txs`, { method: 'POST', body: JSON.stringify(body) }).catch(
        () => null,
      );
    await post({ execute: `console.log('spinning in execute'); for (;;);` });
    void post({ check: `console.log('spinning in check'); for (;;);` });
    await eventually(() => expect(server.stderr().match(/spinning in/g)).toHaveLength(2));
    const children = childrenOf(server.child.pid);
    expect(children.length).toBeGreaterThanOrEqual(2);
    await server.kill(signal);
    await eventually(() => expect(children.filter(isRunning)).toEqual([]), 5000);
  },
);

test("an app gets the node's environment without its secrets, and none of its open files", async () => {
  const env = {
    PAWL_ADMIN_TOKEN: 'secret-admin-0123456789',
    SUBMIT: 'secret-submit',
    KEY: 'secret-key',
    RPC: 'http://secret-rpc.invalid',
    OWN: 'for the app',
  };
  const old = { app: null, retired: true, settlement: { kind: 'evm', keyEnv: 'KEY', rpcEnv: 'RPC' } };
  const server = await startServer({
    env,
    args: project(EVAL_APP, { main: { submitTokenEnv: 'SUBMIT' }, old }),
  });
  const execute = `const fs = process.getBuiltinModule('fs');
    const open = fs.readdirSync('/proc/self/fd').map((fd) => { try { return fs.readlinkSync('/proc/self/fd/' + fd); } catch {} });
    return [process.env.OWN, fs.readFileSync('/proc/self/environ', 'utf8') + process.argv + open];`;
  const { output } = await receiptOf(connect({ url: server.url, token: env.SUBMIT }), { execute });
  expect(output).toEqual(['for the app', expect.not.stringContaining('secret-')]);
  expect(output[1]).not.toContain(server.data);
});

test('a hundred chains with idle apps have no process, and one that gets a transaction has its own', async () => {
  const chains = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`c${n}`, {}]));
  const { url, child } = await startServer({ args: project(EVAL_APP, chains) });
  const apps = () =>
    childrenOf(child.pid).filter((pid) =>
      readFileSync(`/proc/${pid}/cmdline`, 'latin1').includes('app-process'),
    );
  await eventually(() => expect(apps()).toEqual([]));
  const { output } = await receiptOf(connect({ url, chain: 'c42' }), {
    execute: `return [await ctx.get('born'), process.pid]`,
  });
  expect(output[0]).toBe('c42');
  expect(apps()).toContain(output[1]);
}, 120_000);

test('a `check` that needs what `migrate` writes lets the first transaction of the new version in', async () => {
  const directory = scratchDirectory();
  const first = await startServer({ args: project(EVAL_APP, undefined, directory) });
  await first.kill('SIGTERM');
  const upgraded = EVAL_APP.replace(
    `version: '1',`,
    `version: '2', migrate: (ctx) => ctx.set('open', true),`,
  );
  const { url } = await startServer({ args: project(upgraded, undefined, directory), data: first.data });
  const chain = connect({ url });
  const needs = (key: string) => ({ check: `if (!(await ctx.get('${key}'))) throw new Error('no ${key}')` });
  await expect(receiptOf(chain, needs('other'))).rejects.toMatchObject({
    code: 'rejected',
    message: 'no other',
  });
  expect(await receiptOf(chain, needs('open'))).toMatchObject({ index: 0, outcome: 'succeeded' });
});

test('a `migrate` that fails while `check` needs it shows in status, and once in the log', async () => {
  const directory = scratchDirectory();
  const first = await startServer({ args: project(EVAL_APP, undefined, directory) });
  await first.kill('SIGTERM');
  const upgraded = EVAL_APP.replace(`version: '1',`, `version: '2', migrate() { throw new Error('oops'); },`);
  const server = await startServer({ args: project(upgraded, undefined, directory), data: first.data });
  for (const key of ['a', 'b']) {
    const body = JSON.stringify({ check: `await ctx.get('${key}')` });
    expect((await fetch(`${server.url}/v1/chains/main/txs`, { method: 'POST', body })).status).toBe(503);
  }
  expect((await runPawl(['status', '--url', server.url])).stdout).toMatch(/migrate failed.*oops/);
  expect((await server.kill()).stderr.match(/oops.*Submits cannot be checked/g)).toHaveLength(1);
});

test("the programs that an app starts end with its process, and with the node's", async () => {
  const server = await startServer({ args: project(EVAL_APP) });
  const chain = connect({ url: server.url });
  const start = `const { pid } = process.getBuiltinModule('child_process').spawn('sleep', ['60']); console.log('started ' + pid);`;
  const pids = () => [...server.stderr().matchAll(/started (\d+)/g)].map(([, pid]) => Number(pid));
  await receiptOf(chain, { execute: `${start} process.exit();` });
  await receiptOf(chain, { execute: start });
  await eventually(() => expect(pids().map(isRunning)).toEqual([false, false, true]));
  expect(server.stderr()).toContain('"hook":"execute","index":0');
  await server.kill();
  await eventually(() => expect(pids().map(isRunning)).toEqual([false, false, false]));
});

test("the ledger checks each transfer's signature once, and once more when it is executed again", async () => {
  const counter = join(scratchDirectory(), 'checks');
  const counting = `import crypto from 'node:crypto';
    import { appendFileSync } from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    export { default } from ${JSON.stringify(join(__dirname, '../apps/ledger/src/app.ts'))};
    const { verify } = crypto;
    crypto.verify = (...args) => (appendFileSync(${JSON.stringify(counter)}, '.'), verify(...args));
    syncBuiltinESMExports();`;
  const wallets = Array.from({ length: 8 }, (_, n) => demoWallet(`w${n}`));
  const balances = Object.fromEntries(wallets.map(({ account }) => [account, '1000']));
  const args = project(counting, { main: { params: { balances } } });
  const server = await startServer({ args });

  await Promise.all(
    wallets.map(async (wallet) => {
      const chain = connect({ url: server.url });
      const transfers = Array.from({ length: 200 }, (_, nonce) =>
        JSON.stringify(
          wallet.transfer({ origin: 'test.example/main', to: wallets[0].account, amount: '1', nonce }),
        ),
      );
      await chain.submitMany(transfers.slice(0, 190));
      for (const transfer of transfers.slice(190)) await chain.submit(transfer, { wait: 'executed' });
      // Bytes that are known are not checked at all.
      await chain.submitMany(transfers);
    }),
  );
  expect((await connect({ url: server.url }).state(`balance/${wallets[0].account}`)).value).toBe('2400');
  expect(readFileSync(counter)).toHaveLength(1600);

  await server.kill('SIGTERM');
  expect((await runPawl(['replay', '--data', server.data, '--reexecute', ...args])).code).toBe(0);
  expect(readFileSync(counter)).toHaveLength(3200);
});
