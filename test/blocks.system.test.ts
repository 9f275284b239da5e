import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@pawl/client';
import { demoWallet } from '../apps/ledger/src/wallet';
import { NEVER_MS } from './support/app-node';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startPawl, startServer, type Server } from './support/process';

const env = { PAWL_ADMIN_TOKEN: 'a-token-for-these-tests' };
const bodies = (count: number, prefix = 'tx') => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);

/** Its output is random, and it notes each call in `calls.txt`. `hang` never ends under version 1. */
const randomApp = (version: string) => `
  import { appendFileSync } from 'node:fs';
  export default {
    name: 'random',
    version: '${version}',
    async execute(tx, ctx) {
      appendFileSync(new URL('calls.txt', import.meta.url), '${version}:' + tx.index + ' ');
      if (tx.text() === 'hang' && '${version}' === '1') await new Promise(() => {});
      const value = Math.random();
      ctx.useGas(10);
      ctx.set('value/' + tx.index, value);
      ctx.emit('drawn', value);
      if (value < 0.2) throw new Error('unlucky ' + value);
      return value;
    },
  };`;

/** Writes a config and an app, and gives the arguments that serve them. */
function project(directory: string, source: string, chain = {}) {
  writeFileSync(join(directory, 'app.ts'), source);
  writeFileSync(
    join(directory, 'pawl.yaml'),
    JSON.stringify({ origin: 'test.example', chains: { main: { app: 'app.ts', ...chain } } }),
  );
  return ['--config', join(directory, 'pawl.yaml')];
}

const textOf = async ({ url }: Server, path: string) => (await fetch(`${url}/v1/chains/main${path}`)).text();
const jsonOf = async (server: Server, path: string) => JSON.parse(await textOf(server, path));

async function flush({ url }: Server) {
  const headers = { authorization: `Bearer ${env.PAWL_ADMIN_TOKEN}` };
  expect((await fetch(`${url}/v1/admin/chains/main/flush`, { method: 'POST', headers })).ok).toBe(true);
}

async function allBlocks(server: Server) {
  const texts = [];
  for (let number = (await jsonOf(server, '/blocks/latest')).number; number >= 0; number--)
    texts.unshift(await textOf(server, `/blocks/${number}?receipts=true&diff=true`));
  return texts;
}

test('after a kill mid-block, other code and smaller limits change nothing that was shown, and run none of it again', async () => {
  const directory = scratchDirectory();
  const block = { timeMs: NEVER_MS, txTimeoutMs: NEVER_MS, maxTxs: 30 };
  const first = await startServer({ args: project(directory, randomApp('1'), { block }), env });
  const shown = await connect({ url: first.url }).submitMany(bodies(50), { wait: 'executed' });
  const pending = await jsonOf(first, '/blocks/pending?receipts=true&diff=true');
  const state = await jsonOf(first, '/state');
  expect(pending).toMatchObject({ number: 2, start: 30, end: 50 });
  await connect({ url: first.url }).submitMany(['hang', ...bodies(4, 'late')]);
  const calls = () => readFileSync(join(directory, 'calls.txt'), 'utf8').trim().split(' ');
  await eventually(() => expect(calls()).toContain('1:50'));
  await first.kill();

  const smaller = { block: { maxTxs: 2, maxBytes: 64, maxGas: 20 }, params: { changed: true } };
  const second = await startServer({
    args: project(directory, randomApp('2'), smaller),
    data: first.data,
    env,
  });
  await flush(second);
  const again = await connect({ url: second.url }).submitMany(bodies(50), { wait: 'sealed' });
  expect(again.map(({ receipt, block }) => [receipt, block])).toEqual(
    shown.map(({ receipt, block }) => [receipt, block]),
  );
  expect(new Set(shown.map(({ receipt }) => receipt.output)).size).toBeGreaterThan(20);
  expect((await jsonOf(second, '/state')).entries).toEqual(expect.arrayContaining(state.entries));

  const blocks = (await allBlocks(second)).map((text) => JSON.parse(text));
  expect(blocks[2]).toMatchObject({ ...pending, configHash: blocks[1].configHash });
  expect(blocks.map(({ end }) => end)).toEqual([0, 30, 50, 52, 54, 55]);
  expect(blocks[3].configHash).not.toBe(blocks[2].configHash);
  const indexes = [...Array(55).keys()];
  expect(calls()).toEqual([
    ...indexes.slice(0, 51).map((n) => `1:${n}`),
    ...indexes.slice(50).map((n) => `2:${n}`),
  ]);
});

test('a recovered block has the bytes of one sealed normally, even after kills during recovery', async () => {
  const directory = scratchDirectory();
  const live = await startServer({
    args: project(directory, randomApp('1'), { block: { timeMs: NEVER_MS } }),
    env,
  });
  const images = [];

  /** Keeps the disk as a kill would leave it now, and then lets the live node seal in the usual way. */
  async function branch(txs: string[]) {
    const client = connect({ url: live.url });
    await client.submitMany(txs);
    if (txs.length > 0) await client.submit(txs.at(-1), { wait: 'executed' });
    const data = join(scratchDirectory(), 'data');
    live.child.kill('SIGSTOP');
    await sleep(50);
    cpSync(live.data, data, { recursive: true });
    live.child.kill('SIGCONT');
    await flush(live);
    images.push({ data, expected: await allBlocks(live) });
  }
  await branch(bodies(5, 'on an empty chain'));
  await branch(bodies(5, 'above a block'));
  await branch([]);
  await branch(bodies(9000, 'slow to seal'));
  await live.kill();
  expect(images.map(({ expected }) => expected.length)).toEqual([2, 3, 3, 4]);

  const args = project(directory, randomApp('2'), { block: { maxTxs: 1 } });
  for (const delayMs of [0, 60]) {
    const recovering = startPawl(['serve', '--data', images[3].data, '--port', '0', ...args]);
    await new Promise((resolve) => {
      recovering.child.stdout.on('data', resolve);
      recovering.child.stderr.on('data', () => recovering.stderr().includes('left pending') && resolve(null));
    });
    await sleep(delayMs);
    const { stderr } = await recovering.kill();
    if (delayMs === 0) expect(stderr).toContain('Sealing the block that was left pending');
  }
  for (const { data, expected } of images) {
    const recovered = await startServer({ args, data, env });
    expect(await allBlocks(recovered)).toEqual(expected);
    await recovered.kill();
  }
  expect(readFileSync(join(directory, 'calls.txt'), 'utf8')).not.toContain('2:');
});

test("under repeated kills the ledger's supply holds, and no transfer applies twice", async () => {
  const wallets = ['a', 'b', 'c', 'd', 'e'].map(demoWallet);
  const expected = new Map(wallets.map(({ account }) => [account, 1_000_000n]));
  const balances = Object.fromEntries([...expected].map(([account, amount]) => [account, String(amount)]));
  const app = join(__dirname, '../apps/ledger/src/app.ts');
  const args = project(scratchDirectory(), '', {
    app,
    params: { balances },
    block: { maxTxs: 150, timeMs: 100 },
  });

  const [ROUNDS, EACH] = [4, 150];
  const transfers = Array.from({ length: ROUNDS * EACH }, (_, n) => {
    const [from, to, amount] = [wallets[n % 5], wallets[(n * n + 1) % 5], BigInt(1 + (n % 97))];
    expected.set(from.account, expected.get(from.account) - amount);
    expected.set(to.account, expected.get(to.account) + amount);
    const transfer = from.transfer({
      origin: 'test.example/main',
      to: to.account,
      amount: String(amount),
      nonce: Math.floor(n / 5),
    });
    // The same transfer in other bytes gets a place of its own, and only its nonce stops it.
    return [JSON.stringify(transfer), ` ${JSON.stringify(transfer)}`];
  }).flat();
  const readBalances = async (server: Server) =>
    new Map<string, bigint>(
      (await jsonOf(server, '/state?prefix=balance/')).entries.map(({ key, value }) => [
        key.slice(8),
        BigInt(value),
      ]),
    );
  const supplyOf = async (server: Server) =>
    [...(await readBalances(server)).values()].reduce((sum, each) => sum + each);

  let server = await startServer({ args, env });
  for (let round = 0; round < ROUNDS; round++) {
    await connect({ url: server.url }).submitMany(transfers.slice(0, 2 * EACH * (round + 1)));
    await sleep(round * 25);
    expect(await supplyOf(server)).toBe(5_000_000n);
    await server.kill();
    server = await startServer({ args, data: server.data, env });
    expect(await supplyOf(server)).toBe(5_000_000n);
  }
  const results = await connect({ url: server.url }).submitMany(transfers, { wait: 'sealed' });
  expect(results.map(({ receipt }) => receipt.outcome)).toEqual(
    transfers.map((_, n) => (n % 2 ? 'reverted' : 'succeeded')),
  );
  expect(await readBalances(server)).toEqual(expected);
});

test('an app that spins, exits and prints costs the node nothing, and stays off its stdout', async () => {
  const source = `console.log('loading');
    export default { name: 'wild', version: '1', execute(tx) {
      console.log('\\u001b[2J' + tx.text());
      while (tx.text() === 'spin');
      if (tx.text() === 'exit') process.exit(7);
    } };`;
  const server = await startServer({
    args: project(scratchDirectory(), source, { block: { txTimeoutMs: 400, timeMs: 50 } }),
  });
  const results = await connect({ url: server.url }).submitMany(['a', 'spin', 'b', 'exit', 'c'], {
    wait: 'sealed',
  });
  expect(results.map(({ receipt }) => receipt.code)).toEqual([null, 'timeout', null, 'app', null]);
  await eventually(() => expect(server.stderr()).toContain('\\u001b[2Jc'));
  expect(await server.kill('SIGTERM')).toMatchObject({
    code: 0,
    stdout: `pawl listening on ${server.url}\n`,
  });
});

test.each([
  ['cannot be loaded', `const a = 1;\nthrow new Error('boom');`, /app\.ts:2:7: boom/],
  [
    'fails in genesis',
    `export default { name: 'a', version: '1', execute() {},\ngenesis() { null.x; } };`,
    /genesis failed.*app\.ts:2:/,
  ],
])('an app that %s stops serve with its file and line', async (_, source, message) => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'app.ts'), source);
  expect(await runPawl(['serve', '--port', '0', '--app', 'app.ts'], { cwd })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});
