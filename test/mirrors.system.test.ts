import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cosigners, parsePolicy } from '@pawl/protocol';
import { connect } from 'pawl/client';
import { layOutNetwork, ORIGIN, writeSite } from '../apps/exchange/src/mirrors-demo/network';
import { demoWallet } from '../apps/exchange/src/wallet';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { sparePort } from './support/ports';
import { runPawl, startServer } from './support/process';
import { run } from './support/run';

const ROOT = join(__dirname, '..');
const PATIENCE_MS = 120_000;
jest.setTimeout(600_000);

const dataOf = (site) => join(site.directory, 'data');
const serve = (site, options = {}) =>
  startServer({ cwd: site.directory, data: dataOf(site), port: site.port, ...options });
const pawlAt = (site, ...args) => runPawl([...args, '--data', dataOf(site)], { cwd: site.directory });
const statusOf = ({ url }) => connect({ url }).node.status();
const mainOf = async (site) => (await statusOf(site)).chains.find(({ name }) => name === 'main');

/** For each chain, its transactions, its newest block and the size of its block log. */
async function heldBy({ url }) {
  const { chains } = await statusOf({ url });
  const logs = await Promise.all(
    chains.map(({ name }) => connect({ url, chain: name }).blockLog.checkpoint()),
  );
  return chains.map(({ size, heads }, i) => [size, heads.localUnsafe?.number, logs[i].size]);
}

const walletOf = (name) => demoWallet(name, `${ORIGIN}/main`);
const deposit = ({ owner }, id) => JSON.stringify({ owner, asset: 'base', amount: 1000, id });
const order = (wallet) => wallet.sign({ type: 'place', side: 'sell', price: 5, size: 1 });

/** Answers in a mirror's place, with cosignatures that have its name and its key's id, and are not its own. */
async function startLiar({ name, port }, policy) {
  const { origin, keyId } = parsePolicy(policy).witnesses.find((each) => each.name === name).key;
  const server = createServer((request, response) => {
    const signature = Buffer.concat([Buffer.from(keyId, 'hex'), Buffer.alloc(8), randomBytes(64)]);
    request.resume().on('end', () => response.end(`— ${origin} ${signature.toString('base64')}\n`));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestEnd(close);
  return { close };
}

/** Clients that run through all the faults, and are never restarted. Each lists every node that may come to sequence. */
async function startUsers({ operator, mirrors, verifierKey, policy }) {
  const url = [operator, ...mirrors].map((site) => site.url);
  const patient = { retryForMs: 10 * PATIENCE_MS };
  const bank = connect({ url, chain: 'bank', ...patient });
  const market = connect({ url, verifierKey, policy, ...patient });
  const reader = connect({ url, verifierKey, policy, ...patient });
  const wallet = walletOf('trader');
  await bank.submitMany([deposit(walletOf('visitor'), 'first'), deposit(wallet, 'first')]);
  await eventually(
    async () => expect((await market.query('account', { owner: wallet.owner })).result).not.toBeNull(),
    PATIENCE_MS,
  );

  const stop = new AbortController();
  const { signal } = stop;
  const seen = { orders: [], ids: [], blocks: [] };
  const loops = [
    // Both writers wait for finality, so that the load stays light on a slow machine too.
    async () => {
      for (let id = 0; ; id++) {
        await bank.submit(deposit(wallet, id), { wait: 'finalized', signal });
        await sleep(200);
      }
    },
    async () => {
      for (;;) {
        seen.orders.push(await market.submit(order(wallet), { wait: 'finalized', signal }));
      }
    },
    async () => {
      for await (const { id } of reader.follow({ signal })) seen.ids.push(id);
    },
    async () => {
      for await (const { hash } of reader.followBlocks({ signal })) seen.blocks.push(hash);
    },
  ];
  let failure;
  const ended = Promise.all(
    loops.map((loop) => loop().catch((error) => signal.aborted || (failure = error))),
  );
  const end = () => (stop.abort(), ended);
  onTestEnd(end);

  /** Resolves once an order that is sent from now on is final, and the reader has it. */
  async function goOn() {
    const next = seen.orders.length + 1;
    const isRead = () => seen.ids[seen.orders[next]?.index] && seen.blocks[seen.orders[next].block];
    await eventually(() => expect(failure ?? isRead()).toBeTruthy(), PATIENCE_MS);
    if (failure) throw failure;
    expect(seen.orders[next]).toMatchObject({ status: 'finalized', receipt: { outcome: 'succeeded' } });
  }
  return { seen, goOn, end };
}

// It is one test, since starting the four nodes costs more than any of its steps.
test('two of three mirrors finalize past a faulty third, and one takes over when the operator is lost', async () => {
  const network = await layOutNetwork({
    root: ROOT,
    directory: scratchDirectory(),
    freePort: sparePort,
    pollMs: 1000,
  });
  const { operator, mirrors, verifierKey, policy } = network;
  const [m1, m2, m3] = mirrors;
  const servers = await Promise.all([operator, ...mirrors].map((site) => serve(site)));
  const [sequencer] = servers;
  let [, first, second, third] = servers;
  const users = await startUsers(network);
  async function finalizedBy(site = operator) {
    await users.goOn();
    const { text } = await connect({ url: site.url, verifierKey, policy }).blockLog.checkpoint();
    return cosigners(text, parsePolicy(policy));
  }
  await users.goOn();

  // The third is paused, then killed, and then a liar has its port.
  third.child.kill('SIGSTOP');
  expect(await finalizedBy()).toEqual(['m1', 'm2']);
  await third.kill();
  expect(await finalizedBy()).toEqual(['m1', 'm2']);
  const liar = await startLiar(m3, policy);
  await eventually(
    async () => expect((await mainOf(operator)).witnessed.witnesses[2].trouble).toMatch(/cosignature/),
    PATIENCE_MS,
  );
  expect(await finalizedBy()).toEqual(['m1', 'm2']);

  // With no honest mirror left, blocks are still sealed, and none of them is final.
  for (const { child } of [first, second]) child.kill('SIGSTOP');
  const direct = connect({ url: operator.url, verifierKey });
  const visitor = walletOf('visitor');
  const { block } = await direct.submit(order(visitor), { wait: 'sealed' });
  for (let i = 0; i < 4; i++) await direct.submit(order(visitor), { wait: 'sealed' });
  expect((await direct.heads()).localFinalized.number).toBeLessThan(block);
  await liar.close();

  // The third comes back from its kill, and is needed for the quorum.
  first.child.kill('SIGCONT');
  third = await serve(m3);
  expect(await finalizedBy()).toEqual(['m1', 'm3']);
  second.child.kill('SIGCONT');

  // The third falls behind, and then the operator is lost under load.
  await third.kill();
  await users.goOn();
  const backedUp = users.seen.orders.at(-1);
  expect(await pawlAt(m1, 'backup', 'm1.backup', '--url', m1.url)).toMatchObject({ code: 0 });
  const config = join(m3.directory, 'operator.yaml');
  copyFileSync(join(operator.directory, 'pawl.yaml'), config);
  const finalized = (await direct.heads()).localFinalized;
  await direct.submit(order(visitor), { wait: 'sealed' });
  await direct.submit(order(visitor));
  await sequencer.kill();
  rmSync(operator.directory, { recursive: true });
  const takeOver = ['--config', config, '--accept-fork'];
  await expect(serve(m3, { args: takeOver })).rejects.toThrow(
    /exited with 2[^]*the witness m[12] has cosigned size \d+ of its .* log, and this directory holds only \d+/,
  );

  // These are the steps of "Taking over" in docs/mirrors.md.
  third = await serve(m3);
  await eventually(async () => {
    const [held, ...others] = await Promise.all(mirrors.map(heldBy));
    expect(others).toEqual([held, held]);
  }, PATIENCE_MS);
  async function restartBehindHeir(site, server) {
    await server.kill('SIGTERM');
    const config = structuredClone(site.config);
    for (const { mirror } of Object.values(config.chains))
      Object.assign(mirror, { url: m3.url, lostUpTo: { txs: 10_000, blocks: 10_000 } });
    return serve(writeSite({ ...site, config }));
  }
  [first, second] = await Promise.all([restartBehindHeir(m1, first), restartBehindHeir(m2, second)]);
  expect(await third.kill('SIGTERM')).toMatchObject({ code: 0 });
  const unsure = await serve(m3, { args: ['--config', config], port: 0 });
  expect(await statusOf(unsure)).toMatchObject({ readOnly: true });
  await expect(connect({ url: unsure.url, retryForMs: 0 }).submit('a')).rejects.toThrow('--accept-fork');
  await unsure.kill('SIGTERM');
  await serve(m3, { args: takeOver });
  expect(await finalizedBy(m3)).toEqual(['m1', 'm2']);
  await users.end();

  // The new operator has all that anyone was told is final.
  const heir = connect({ url: m3.url, verifierKey, policy });
  const { orders, ids, blocks } = users.seen;
  expect(await heir.block(finalized.number)).toMatchObject({ hash: finalized.hash });
  expect(await heir.block(blocks.length - 1)).toMatchObject({ hash: blocks.at(-1) });
  for await (const { index, id } of heir.follow({ to: ids.length })) expect(id).toBe(ids[index]);
  for (const { id, index, block, receipt } of orders)
    expect(await heir.tx(id)).toMatchObject({ index, block, receipt, status: 'finalized' });
  for (const site of [m1, m2]) expect((await mainOf(site)).mirror.halted).toBeNull();

  // A mirror's directory and its backup are as good as any node's.
  await Promise.all([first, second].map((server) => server.kill('SIGTERM')));
  const data = join(m1.directory, 'restored');
  const [replayed, reexecuted, restored] = await Promise.all([
    pawlAt(m1, 'replay'),
    pawlAt(m2, 'replay', '--reexecute'),
    runPawl(['restore', 'm1.backup', '--data', data], { cwd: m1.directory }),
  ]);
  expect([replayed, restored]).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(reexecuted).toMatchObject({ code: 0, stdout: expect.stringMatching(/main: ran [1-9]\d* trans/) });
  copyFileSync(join(dataOf(m1), 'witness.pem'), join(data, 'witness.pem'));
  await serve(m1, { data });
  const { id, index, receipt } = backedUp;
  expect(await connect({ url: m1.url, verifierKey }).tx(id)).toMatchObject({ index, receipt });
});

describe('npm run demo:mirrors', () => {
  async function demo(...flags) {
    const temporary = scratchDirectory();
    const command = ['npm', 'run', '--silent', 'demo:mirrors', '--', ...flags];
    const output = await run(ROOT, 'env', `TMPDIR=${temporary}`, ...command);
    expect(readdirSync(temporary).filter((name) => name.startsWith('pawl-'))).toEqual([]);
    return output;
  }

  test('shows blocks becoming final, also without one mirror', async () => {
    const [before, after] = (await demo()).split('m1 is killed');
    expect(before).toMatch(/Block \d+ is final.* Cosigned by m\d and m\d/);
    expect(after).toMatch(/Block \d+ is final.* Cosigned by m2 and m3/);
  });

  test('with --cheat, shows the operator being caught', async () => {
    const output = await demo('--cheat');
    const bad = Number(/m1, m2, m3: .*diff of block (\d+) has .*:100000}.* writes .*:100}/.exec(output)?.[1]);
    const [, newest, final] = [...output.matchAll(/newest block is (\d+), .* final block is (\d+)/g)].at(-1);
    expect(Number(final)).toBeLessThan(bad);
    expect(Number(newest)).toBeGreaterThanOrEqual(bad);
    expect(output.split('pawl verify --evidence')[1]).toContain(
      `confirmed: ${ORIGIN}/main has signed this diff for block ${bad}`,
    );
  });
});
