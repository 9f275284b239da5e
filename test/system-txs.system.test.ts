// Timers, deliveries and queries with real processes, kills, a real EVM node and a real etcd.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import { EMITTER_CODE, startAnvil } from './support/anvil';
import { scratchDirectory } from './support/cleanup';
import { ADMIN_TOKEN, PATIENCE_MS, TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';
import { buildLastRelease } from './support/release';
import { run } from './support/run';

jest.setTimeout(400_000);

/** Each transaction sets a timer and emits a log. Each hook counts its calls, and then does what its data says. */
const APP = `const count = async (ctx, key) => ctx.set(key, (await ctx.get(key)) + 1);
const misbehave = (how) => { if (how === 'spin') for (;;); if (how === 'exit') process.exit(1); };
export default {
  name: 'counting',
  version: '1',
  prepare: (tx) => tx.json(),
  execute({ prepared: { name, inMs = 0 } }, ctx) {
    ctx.schedule(name, ctx.block.timestamp + inMs, name);
    ctx.emit('sent', name);
  },
  onTimer: ({ data }, ctx) => count(ctx, 'timer/' + data).then(() => misbehave(data)),
  onLog: ({ data }, ctx) => count(ctx, 'log/' + data).then(() => misbehave(data)),
  queries: {
    calls: async (_, ctx) => Object.fromEntries((await ctx.list('', { limit: 10000 })).map(({ key, value }) => [key, value])),
    misbehave: ({ how }) => misbehave(how),
    huge: () => 'x'.repeat(100e6),
    hangs: () => new Promise(() => {}),
    async reads(_, ctx) { for (let i = 0; ; i++) await ctx.get('k' + i); },
  },
};`;

function countingChain(settings = {}) {
  const app = join(scratchDirectory(), 'app.js');
  writeFileSync(app, APP);
  return {
    app,
    inbox: [{ chain: 'main', topic: 'sent' }],
    batch: { maxDelayMs: 20 },
    block: { timeMs: 20, txTimeoutMs: 300 },
    settlement: { finalizeAfterMs: 20 },
    archive: { keepBytes: 0, segmentBytes: 20_000 },
    ...settings,
  };
}

const env = { PAWL_ADMIN_TOKEN: ADMIN_TOKEN };

async function serve(config, { data = undefined, port = 0 } = {}, ...args) {
  const file = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(file, JSON.stringify(config));
  const server = await startServer({ data, port, env, args: ['--config', file, ...args] });
  return { ...server, chain: connect({ url: server.url, adminToken: ADMIN_TOKEN, retryForMs: PATIENCE_MS }) };
}

const namesOf = (round, count = 40) => Array.from({ length: count }, (_, i) => `${round}.${i}`);
const submit = (chain, names, spreadMs) =>
  chain.submitMany(names.map((name, i) => JSON.stringify({ name, inMs: (i * spreadMs) / names.length })));
const onceEach = (names) =>
  Object.fromEntries(names.flatMap((name) => ['timer', 'log'].map((hook) => [`${hook}/${name}`, 1])));

async function untilCalls(chain, calls) {
  await eventually(async () => expect((await chain.query('calls')).result).toEqual(calls), PATIENCE_MS);
  await sleep(300);
  expect((await chain.query('calls')).result).toEqual(calls);
}

async function expectSameOnReexecution(data, app) {
  const { code, stdout } = await runPawl(['replay', '--data', data, '--reexecute', '--app', app, '--json']);
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('"differences":[]') });
}

test('each timer and log reaches its hook once through kills, pruning and a restore, and the last release accepts the chain', async () => {
  const main = countingChain();
  const config = { chains: { main } };
  let server = await serve(config);
  const names = [];
  for (const [round, killAfterMs] of [0, 15, 40, 90, 200].entries()) {
    names.push(...namesOf(round));
    await submit(server.chain, namesOf(round), 400);
    await sleep(killAfterMs);
    await server.kill();
    server = await serve(config, server);
  }
  await eventually(async () => expect((await server.chain.info()).archivedTo).toBeGreaterThan(200));

  // The backup is taken while some timers have fired and others wait.
  names.push(...namesOf('last'));
  await submit(server.chain, namesOf('last'), 4000);
  const [backup, data] = [join(scratchDirectory(), 'backup'), join(scratchDirectory(), 'data')];
  expect(await runPawl(['backup', backup, '--url', server.url], { env })).toMatchObject({ code: 0 });
  await server.kill();
  expect(await runPawl(['restore', backup, '--data', data])).toMatchObject({ code: 0 });
  cpSync(join(server.data, 'key.pem'), join(data, 'key.pem'));
  const { chain, url, kill } = await serve(config, { data }, '--accept-fork');
  await untilCalls(chain, onceEach(names));

  await chain.admin.flush();
  const [release, { size, verifierKey }] = await Promise.all([buildLastRelease(), chain.info()]);
  const verified = await runPawl(['verify', '--url', url, '--key', verifierKey, '--json'], {
    cli: join(release, 'dist/cli.js'),
  });
  expect(JSON.parse(verified.stdout)).toMatchObject({ ok: true, size });
  const follower = `const chain = (await import(process.argv[1])).connect({ url: process.argv[2] });
    let [txs, receipts] = [0, 0];
    for await (const tx of chain.follow({ to: ${size} })) txs++;
    const to = (await chain.block('latest')).number + 1;
    for await (const block of chain.followBlocks({ to, receipts: true, diff: true })) receipts += block.receipts.length;
    console.log(txs, receipts);`;
  const followed = await run(
    release,
    process.execPath,
    '--input-type=module',
    '--eval',
    follower,
    join(release, 'dist/client.js'),
    url,
  );
  expect(followed).toBe(`${size} ${size}`);
  await kill('SIGTERM');
  await expectSameOnReexecution(data, main.app);
});

test('a hook that spins or ends its process is reverted and spent, and the next one follows', async () => {
  const main = countingChain();
  const { chain, data, kill, stderr } = await serve({ chains: { main } });
  await submit(chain, ['spin', 'exit', 'fine'], 0);
  await untilCalls(chain, onceEach(['fine']));
  const codes = [];
  for await (const { code } of chain.followReceipts({ to: (await chain.info()).size }))
    codes.push(code ?? []);
  expect(codes.flat().sort()).toEqual(['app', 'app', 'timeout', 'timeout']);
  for (const hook of ['onTimer', 'onLog']) expect(stderr()).toContain(`The app's ${hook} reverted`);
  await kill('SIGTERM');
  await expectSameOnReexecution(data, main.app);
});

test('a chain that gains the hooks later is the same when it is executed again', async () => {
  const main = countingChain();
  const before = join(scratchDirectory(), 'app.js');
  writeFileSync(before, `export default { name: 'counting', version: '0', execute() {} };`);
  const first = await serve({ chains: { main: { app: before } } });
  await first.chain.submit('\0pawl system v1\n{}', { wait: 'executed' });
  await first.kill();
  const { chain, kill } = await serve({ chains: { main } }, first);
  await submit(chain, ['a'], 0);
  await untilCalls(chain, onceEach(['a']));
  await kill('SIGTERM');
  const { code, stdout } = await runPawl([
    'replay',
    '--data',
    first.data,
    '--reexecute',
    '--app',
    main.app,
    '--json',
  ]);
  // Only the block of the other version differs, since this one's prepare wants JSON.
  expect({ code, differences: stdout.match(/"ranUnder":\{.*?\}/g) }).toEqual({
    code: 0,
    differences: ['"ranUnder":{"name":"counting","version":"0"}'],
  });
});

test('a log of anvil is delivered once it is finalized, and never if a reorg took it', async () => {
  const anvil = await startAnvil();
  const [vault, topic] = [`0x${'AB'.repeat(20)}`, `0x${'0C'.repeat(32)}`];
  await anvil.rpc('anvil_setCode', vault, EMITTER_CODE);
  await anvil.mine(4);
  const main = countingChain({ inbox: [{ chain: 'l1', address: vault, topic }] });
  const config = { chains: { main }, follow: { l1: { rpc: anvil.url, chainId: anvil.chainId, pollMs: 10 } } };
  const server = await serve(config);
  const l1 = connect({ url: server.url, chain: 'l1' });
  const emit = async (data, ofTopic = topic) => (await anvil.send(vault, ofTopic + data), anvil.mine());
  await eventually(async () => expect((await l1.heads()).localUnsafe?.number).toBe(4));

  await emit('01');
  await emit('02');
  await eventually(async () => expect((await l1.logs()).logs).toHaveLength(2));
  await anvil.reorg(1);
  await emit('03');
  await emit('04', `0x${'00'.repeat(32)}`);
  await untilCalls(server.chain, {});
  await anvil.mine(1);
  await server.kill();
  await anvil.mine(6);
  const { chain, kill } = await serve(config, server);
  await untilCalls(chain, { 'log/0x01': 1, 'log/0x03': 1 });
  await kill('SIGTERM');
  await expectSameOnReexecution(server.data, main.app);
});

test('timers and deliveries go on through fail-overs, and a standby answers queries', async () => {
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { chains: { main: countingChain() } });
  await cluster.start(2);
  const names = [];
  for (const signal of ['SIGKILL', 'SIGTERM']) {
    const leader = await cluster.leader();
    // So that the standby has the app loaded for queries when it comes to lead.
    await eventually(() =>
      cluster.nodes
        .find((node) => node !== leader)
        .client()
        .query('calls'),
    );
    names.push(...namesOf(signal));
    await submit(cluster.client(), namesOf(signal), 1500);
    await sleep(200);
    await leader.stop(signal);
    await cluster.leader();
    await leader.start();
  }
  for (const node of cluster.nodes) await untilCalls(node.client(), onceEach(names));
});

test('a standby with another version of the app answers no query', async () => {
  const main = countingChain();
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { chains: { main } });
  await cluster.start(2);
  const leader = await cluster.leader();
  await leader.client().submit('{"name":"a"}', { wait: 'executed' });
  writeFileSync(main.app, APP.replace("version: '1'", "version: '2'"));
  const { url } = cluster.nodes.find((node) => node !== leader);
  await eventually(() =>
    expect(connect({ url, retryForMs: 0 }).query('calls')).rejects.toMatchObject({
      code: 'unavailable',
      detail: expect.stringContaining('another version of the app'),
    }),
  );
});

test('a query sees the writes of migrate once, before and after they take effect', async () => {
  const app = join(scratchDirectory(), 'app.js');
  const write = (version) =>
    writeFileSync(
      app,
      `export default { name: 'a', version: '${version}', execute() {}, genesis: (ctx) => ctx.set('n', 1),
        migrate: async (ctx) => ctx.set('n', (await ctx.get('n')) + 1), queries: { n: (_, ctx) => ctx.get('n') } };`,
    );
  let data;
  for (const version of [1, 2, 3]) {
    write(version);
    const { chain, kill, ...server } = await serve({ chains: { main: { app } } }, { data });
    const ask = () => Promise.all([1, 2, 3].map(async () => (await chain.query('n')).result));
    // The first query starts a process, and the transaction executes meanwhile.
    const first = ask();
    await sleep(20);
    await chain.submit(`${version}`, { wait: 'executed' });
    expect(new Set([...(await first), ...(await ask())])).toEqual(new Set([version]));
    await kill('SIGTERM');
    ({ data } = server);
  }
});

test('a query that spins, hangs, crashes, reads without end or returns 100 MB is refused, and stops nobody', async () => {
  const { chain, url } = await serve({ chains: { main: countingChain() } });
  const refusals = Promise.all(
    [['misbehave', { how: 'spin' }], ['misbehave', { how: 'exit' }], ['hangs'], ['reads'], ['huge']].map(
      ([name, args]) =>
        connect({ url })
          .query(name, args)
          .catch(({ code, detail }) => `${code}: ${detail}`),
    ),
  );
  expect((await chain.submit('{"name":"a"}', { wait: 'executed' })).receipt.outcome).toBe('succeeded');
  expect(await refusals).toEqual([
    'rejected: The app did not finish within 300 ms',
    'rejected: The app exited with code 1',
    'rejected: The app did not finish within 300 ms',
    expect.stringMatching(/^rejected: The app did not finish within \d+ ms/),
    expect.stringMatching(/^rejected: (A query's result may take 4194304 bytes|The app did not finish)/),
  ]);
  await untilCalls(chain, onceEach(['a']));
});
