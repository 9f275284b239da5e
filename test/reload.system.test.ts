import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@pawl/client';
import { scratchDirectory } from './support/cleanup';
import { ADMIN_TOKEN, TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { childrenOf, isRunning, runPawl, startServer } from './support/process';
import { policyFile } from './support/witnessing';

const env = { PAWL_ADMIN_TOKEN: ADMIN_TOKEN };

/** Its ballast makes an app that is kept after it was replaced show in the node's heap. */
const appOf = (version, ballast = 0) => `
  export const ballast = '${'x'.repeat(ballast)}';
  export default {
    name: 'counter',
    version: '${version}',
    check: async (tx, ctx) => void (await ctx.get('count')),
    migrate: (ctx) => ctx.set('version', ${version}),
    async execute(tx, ctx) {
      ctx.set('count', ((await ctx.get('count')) ?? 0) + 1);
      return [${version}, (await ctx.get('version')) ?? 0];
    },
    queries: { count: (_, ctx) => ctx.get('count') },
  };`;

function writeAll(cwd, files) {
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(cwd, 'saving'), typeof text === 'string' ? text : JSON.stringify(text));
    renameSync(join(cwd, 'saving'), join(cwd, name));
  }
}

test('a hundred reloads under load, some of them invalid, fail no request and leak nothing', async () => {
  const cwd = scratchDirectory();
  const BALLAST = 400_000;
  const tokenOf = (n) => `secret-${n}`;
  const versionAt = (n) => Math.floor(n / 5);
  const filesAt = (n) => ({
    'app.js': appOf(versionAt(n), BALLAST),
    tokens: ['secret-for-good', tokenOf(n), tokenOf(n + 1)].join('\r\n'),
    'pawl.yaml': {
      cors: [`https://app${n}.example`],
      limits: { streams: 100 + n },
      chains: {
        main: { app: 'app.js', submitTokenFile: 'tokens', readTokenFile: 'tokens', block: { timeMs: 20 } },
        ...Object.fromEntries(Array.from({ length: Math.floor(n / 30) }, (_, i) => [`tenant${i}`, {}])),
      },
    },
  });
  const mistakes = [
    () => ({ tokens: '\r\n' }),
    () => ({ 'pawl.yaml': 'chains: [' }),
    (files) => ({ 'pawl.yaml': { ...files['pawl.yaml'], origin: 'other.example' } }),
    () => ({ 'app.js': 'export default {' }),
    () => ({ 'app.js': appOf(999, BALLAST).replace("ctx.set('version', 999)", 'ctx.nothing()') }),
  ];
  const probe =
    "process.on('SIGUSR2', () => (gc(), gc(), console.log('heap', process.memoryUsage().heapUsed)))";
  writeAll(cwd, { ...filesAt(0), 'probe.cjs': probe });
  const server = await startServer({ cwd, env, nodeArgs: ['--expose-gc', '--require', './probe.cjs'] });
  const { url, child } = server;
  const client = connect({ url, token: 'secret-for-good', adminToken: ADMIN_TOKEN, retryForMs: 0 });

  let [isLoading, sent] = [true, 0];
  const loop = async (call) => {
    while (isLoading) await Promise.all([call(), sleep(20)]);
  };
  const post = async () => {
    const headers = { authorization: 'Bearer secret-for-good' };
    const response = await fetch(`${url}/v1/chains/main/txs?wait=executed`, {
      method: 'POST',
      headers,
      body: `tx ${sent++}`,
    });
    expect([response.status, (await response.json()).status]).toEqual([
      200,
      expect.stringMatching(/executed|sealed|safe|finalized/),
    ]);
  };
  const submit = () => client.submitMany(Array.from({ length: 20 }, () => `tx ${sent++}`));
  const load = Promise.all([post, post, submit, () => client.query('count')].map(loop));
  const stream = await fetch(`${url}/v1/chains/main/stream/receipts?from=0`, {
    headers: { authorization: 'Bearer secret-for-good' },
  });
  let streamed = '';
  const streaming = (async () => {
    for await (const piece of stream.body) streamed += Buffer.from(piece);
  })().catch(() => undefined);

  const outcomes = () => server.stderr().match(/The config is reloaded|The reload is refused/g) ?? [];
  async function measure() {
    const count = server.stdout().split('heap').length;
    child.kill('SIGUSR2');
    await eventually(() => expect(server.stdout().split('heap')).toHaveLength(count + 1));
    const heap = Number(server.stdout().split('heap').at(-1));
    return {
      heap,
      files: readdirSync(`/proc/${child.pid}/fd`).length,
      children: childrenOf(child.pid).filter(isRunning).length,
    };
  }
  let early;
  for (let n = 1; n <= 100; n++) {
    const files = filesAt(n);
    const mistake = n % 5 === 3 ? mistakes[Math.floor(n / 5) % mistakes.length](files) : null;
    writeAll(cwd, { ...files, ...mistake });
    if (n % 2 === 0) child.kill('SIGHUP');
    else
      await client.admin
        .reload()
        .catch((error) => expect([error.code, mistake]).toEqual(['invalid', expect.anything()]));
    await Promise.race([load, eventually(() => expect(outcomes()).toHaveLength(n), 60_000)]);
    expect([n, outcomes().at(-1)]).toEqual([n, mistake ? 'The reload is refused' : 'The config is reloaded']);
    if (n === 24) early = await measure();
  }
  isLoading = false;
  await load;

  await eventually(() => expect(streamed.match(/^event: receipt$/gm)).toHaveLength(sent), 60_000);
  const outputs = [...streamed.matchAll(/"output":(\[\d+,\d+\])/g)].map(([, json]) => JSON.parse(json));
  const versions = outputs.map(([version]) => version);
  expect(outputs).toEqual(versions.toSorted((a, b) => a - b).map((version) => [version, version]));
  expect(new Set(versions).size).toBeGreaterThan(15);
  expect((await client.query('count')).result).toBe(sent);
  expect((await client.node.chains()).map(({ name }) => name)).toEqual([
    'main',
    'tenant0',
    'tenant1',
    'tenant2',
  ]);

  const late = await measure();
  expect(late.children).toBeLessThanOrEqual(early.children + 2);
  expect(late.files).toBeLessThanOrEqual(early.files + 15);
  // The apps that were loaded since then hold more than 15 MB.
  expect(late.heap - early.heap).toBeLessThan(7_000_000);
  expect(server.stderr()).not.toMatch(/secret-|MaxListeners|crashed|ended early/);

  expect((await server.kill('SIGTERM')).code).toBe(0);
  await streaming;
  expect(await runPawl(['replay', '--data', server.data])).toMatchObject({ code: 0 });
}, 300_000);

test('pawl config check says what pawl reload does, and a reload outlives the compiler of its apps', async () => {
  const cwd = scratchDirectory();
  const good = { chains: { main: { app: 'app.js', submitTokenFile: 'tokens' } } };
  const files = { 'pawl.yaml': good, 'running.yaml': good, 'app.js': appOf(1), tokens: 'one' };
  writeAll(cwd, files);
  const server = await startServer({ cwd });
  const reload = () => runPawl(['reload', '--url', server.url, '--data', server.data], { cwd });
  const check = () => runPawl(['config', 'check', '--against', 'running.yaml'], { cwd });

  for (const [mistake, message] of [
    [
      {
        'pawl.yaml': {
          ...good,
          origin: 'a.example',
          cluster: { etcd: ['http://127.0.0.1:1'], readOnly: true },
        },
      },
      /origin has .*\n.*cluster has/,
    ],
    [{ tokens: '' }, /holds no token/],
    [{ 'app.js': 'export default {' }, /app.js:1:17/],
  ]) {
    writeAll(cwd, { ...files, ...mistake });
    const [checked, reloaded] = await Promise.all([check(), reload()]);
    expect(checked).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(reloaded).toMatchObject({
      code: 2,
      stderr: `${checked.stderr}Nothing has changed on ${server.url}.\n`,
    });
  }

  // As when a terminal that closes sends SIGHUP to all of a node's processes.
  for (const pid of childrenOf(server.child.pid)) process.kill(pid, 'SIGHUP');
  writeAll(cwd, { ...files, 'app.js': appOf(2), tokens: 'two' });
  expect(await check()).toEqual({
    code: 0,
    stdout: 'pawl.yaml is valid, and a reload can apply it.\n',
    stderr: '',
  });
  expect(await reload()).toEqual({
    code: 0,
    stdout: `${server.url} has reloaded pawl.yaml. Changed:\n  chains.main.app\n  the submit tokens of main\n`,
    stderr: '',
  });
}, 120_000);

test('a cluster takes a new chain member by member, keeps it through a change of leader, and guards its settlement', async () => {
  const witnessed = (n) => ({
    settlement: { kind: 'quorum' },
    witnesses: { policy: policyFile(1, [n], () => 'http://127.0.0.1:1') },
  });
  const main = { main: {}, witnessed: witnessed(1) };
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { chains: main });
  const first = await (await cluster.add()).start();
  await cluster.leader();
  const second = await (await cluster.add()).start();
  const edit = (node, chains) =>
    writeFileSync(`${node.data}.yaml`, JSON.stringify({ ...node.config, chains: { ...main, ...chains } }));

  // The leader alone, so that the standby meets a chain that has begun.
  edit(first, { tenant: { stateRoots: {}, settlement: { kind: 'manual' } } });
  await first.client().admin.reload();
  await first.client('tenant').submit('a', { wait: 'sealed' });
  await eventually(async () => expect(await second.trouble()).toMatch(/leaves out the chain "tenant"/));

  edit(second, { tenant: { stateRoots: {} } });
  const { stdout } = await runPawl(['reload', '--url', `${first.url},${second.url}`, '--json'], { env });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { url: second.url, changed: ['chains.tenant'] },
    { url: first.url, changed: [] },
  ]);
  await eventually(async () =>
    expect(await second.trouble()).toMatch(/"tenant" has local settlement here, .* by hand/),
  );

  edit(first, { tenant: { stateRoots: {}, settlement: { kind: 'manual' } }, witnessed: witnessed(2) });
  await first.client().admin.reload();
  const { actors } = await first.status();
  expect(actors.find(({ chain, actor }) => chain === 'witnessed' && actor === 'settler').error).toMatch(
    /finality is held: .* by another/,
  );

  // It loses its lease, and opens its journal again with the config that it was last given.
  first.cutOff();
  await cluster.leader([second]);
  first.reconnect();
  expect(await second.client('tenant').submitMany(['a', 'b'])).toMatchObject([
    { index: 0, duplicate: true },
    { index: 1 },
  ]);
  await eventually(
    async () => expect(await first.get('/v1/chains/tenant')).toMatchObject({ size: 2 }),
    60_000,
  );
}, 180_000);
