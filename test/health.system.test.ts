// Status, /readyz, metrics, the log and the exit code tell an operator what is wrong.
import { generateKeyPairSync } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';

const YEAR_MS = 365 * 24 * 3600 * 1000;
const KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });

/** A working directory with these files. `pawl serve` finds a pawl.yaml there. */
function home(files) {
  const cwd = scratchDirectory();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return cwd;
}

const statusOf = async (url, headers = {}) => (await fetch(url, { headers })).status;
const serve = (args, options) => runPawl(['serve', '--port', '0', ...args], options);

test('an app whose migration fails slowly makes the node unready, and its error never goes away', async () => {
  const app = (version) => `export default { name: 'a', version: '${version}', execute() {},
    migrate: () => new Promise((_, reject) => setTimeout(() => reject(new Error('no such column')), 2300)) };`;
  const cwd = home({
    '1.mjs': app(1),
    '2.mjs': app(2),
    'pawl.yaml': 'chains: { main: { block: { txTimeoutMs: 60000 } } }',
  });
  const first = await startServer({ cwd, args: ['--app', '1.mjs'] });
  await first.kill('SIGTERM');
  const { url } = await startServer({ cwd, data: first.data, args: ['--app', '2.mjs'] });
  const chain = connect({ url });
  await chain.submit('begins the migration');

  const seen = [];
  await eventually(async () => {
    const producer = (await chain.node.status()).actors.find(({ actor }) => actor === 'block-producer');
    if (producer.restarts > 0) seen.push(producer.error);
    expect(producer).toMatchObject({ health: 'failed', restarts: 5 });
  }, 45_000);
  expect([...new Set(seen)]).toEqual([expect.stringContaining('no such column')]);
  expect(await statusOf(`${url}/readyz`)).toBe(503);
});

test('/metrics refuses a wrong token, where it would leave a guarded chain out', async () => {
  const cwd = home({
    'pawl.yaml': 'chains: { main: { readTokenEnv: MAIN }, other: { readTokenEnv: OTHER } }',
  });
  const { url } = await startServer({ cwd, env: { MAIN: 'for-main', OTHER: 'for-other' } });
  const scrape = (token) => statusOf(`${url}/metrics`, token && { authorization: `Bearer ${token}` });
  expect([await scrape('stale'), await scrape('for-main'), await scrape(undefined)]).toEqual([401, 200, 200]);
  expect(await scrape(' ')).toBe(401);
});

test('a chain that signed a time from a clock that was ahead says so in status, the log and a metric', async () => {
  const cwd = home({ 'ahead.cjs': `const { now } = Date; Date.now = () => now() + ${YEAR_MS};` });
  const wrong = await startServer({ cwd, nodeArgs: ['--require', './ahead.cjs'] });
  await connect({ url: wrong.url }).submit('in the future', { wait: 'sealed' });
  expect((await connect({ url: wrong.url }).node.status()).chains[0]).not.toHaveProperty('aheadOfClockMs');
  await wrong.kill('SIGTERM');

  const server = await startServer({ data: wrong.data });
  const chain = connect({ url: server.url });
  await chain.submit('back in the present', { wait: 'finalized' });
  expect((await chain.node.status()).chains[0].aheadOfClockMs / YEAR_MS).toBeCloseTo(1);
  expect(await chain.node.metrics()).toMatch(/^pawl_chain_ahead_of_clock_seconds\{chain="main"\} 315\d{5}/m);
  expect(server.stderr().match(/ahead of the clock/g)).toHaveLength(1);
  expect((await runPawl(['status', '--url', server.url])).stdout).toMatch(/main: its time is ahead/);
});

test('a key from outside the data directory founds a chain with a warning, and opens one without', async () => {
  const cwd = home({ 'key.pem': KEY, 'pawl.yaml': 'keyFile: key.pem' });
  const first = await startServer({ cwd });
  expect((await first.kill('SIGTERM')).stderr).toMatch(/"main".*"warn".*second history/);
  const second = await startServer({ cwd, data: first.data });
  expect((await second.kill('SIGTERM')).stderr).not.toContain('"warn"');
});

test('serve --existing opens the chains that are there, and founds none', async () => {
  const cwd = home({
    'key.pem': KEY,
    'pawl.yaml': 'keyFile: key.pem',
    'more.yaml': 'keyFile: key.pem\nchains: { main: {}, orders: {} }',
  });
  const refusal = (cause) => ({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
  mkdirSync(join(cwd, 'unmounted'));
  for (const data of ['typo', 'unmounted'])
    expect(await serve(['--existing', '--data', data], { cwd })).toEqual(refusal(/no Pawl data.*mounted/));
  expect([existsSync(join(cwd, 'typo')), readdirSync(join(cwd, 'unmounted'))]).toEqual([false, []]);

  const { data, kill } = await startServer({ cwd });
  await kill('SIGTERM');
  expect(await serve(['--existing', '--data', data, '--config', 'more.yaml'], { cwd })).toEqual(
    refusal(/no chain "orders"/),
  );
  const { url } = await startServer({ cwd, data, args: ['--existing'] });
  expect(await connect({ url }).submit('a')).toMatchObject({ index: 0 });
});

describe('/readyz?role=leader', () => {
  const readiness = ({ url }) => Promise.all(['', '?role=leader'].map((q) => statusOf(`${url}/readyz${q}`)));

  test('is 503 on a restored node until it accepts the fork', async () => {
    const cwd = home({ 'key.pem': KEY, 'pawl.yaml': 'keyFile: key.pem' });
    const original = await startServer({ cwd });
    expect(await readiness(original)).toEqual([200, 200]);
    await runPawl(['backup', 'copy', '--url', original.url, '--data', original.data], { cwd });
    await runPawl(['restore', 'copy', '--data', 'restored'], { cwd });

    const data = join(cwd, 'restored');
    const restored = await startServer({ cwd, data });
    expect(await readiness(restored)).toEqual([200, 503]);
    expect(await connect({ url: restored.url }).node.isReady({ role: 'leader' })).toBe(false);
    await restored.kill('SIGTERM');
    expect(await readiness(await startServer({ cwd, data, args: ['--accept-fork'] }))).toEqual([200, 200]);
  });

  test('is 503 on a node whose only chain is retired, and any other role is refused', async () => {
    const { data, kill } = await startServer();
    await kill('SIGTERM');
    const server = await startServer({
      data,
      cwd: home({ 'pawl.yaml': 'chains: { main: { retired: true } }' }),
    });
    expect(await readiness(server)).toEqual([200, 503]);
    expect(await statusOf(`${server.url}/readyz?role=lead`)).toBe(400);
  });
});

test.each(['', '# The settings were here.\n', 'chains:\n  main:\n'])(
  'the config %j is served with a warning that it is empty',
  async (text) => {
    const server = await startServer({ cwd: home({ 'pawl.yaml': text }) });
    expect((await server.kill('SIGTERM')).stderr).toMatch(/pawl\.yaml.*"warn".*config file is empty/);
  },
);

describe('a node that may not write', () => {
  // Root may write anywhere, unless it gives up that right.
  const wrapper = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];

  async function expectDenial(data, path, mode) {
    chmodSync(path, mode);
    onTestEnd(() => chmodSync(path, 0o700));
    expect(await serve(['--data', data], { wrapper })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/may not read or write in the data directory.*denied.*chown -R/i),
    });
  }

  test.each(['.', 'new'])(
    'in an empty directory, to make %j there, exits 2 with the cause and the remedy',
    (name) => {
      const parent = scratchDirectory();
      return expectDenial(join(parent, name), parent, 0o500);
    },
  );

  test.each([
    ['journal', 0o500],
    ['journal/CURRENT', 0],
    ['high-water', 0o400],
    ['key.pem', 0],
  ])('in %s exits 2 with the cause and the remedy', async (name, mode) => {
    const { data, kill } = await startServer();
    await kill('SIGTERM');
    await expectDenial(data, join(data, name), mode);
  });

  test('in its directory cannot rebuild it either, and that exits 2 too', async () => {
    const { data, kill } = await startServer();
    await kill('SIGTERM');
    chmodSync(data, 0o500);
    onTestEnd(() => chmodSync(data, 0o700));
    expect(await runPawl(['replay', '--rebuild', '--data', data], { wrapper })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('permission denied'),
    });
  });
});

test.each([
  ['chains: { main: { submitTokenEnv: SECRET } }', 'sk_live_4eC39HqLyjWD'],
  ['chains: { main: { readTokenEnv: SECRET } }', 'JBSWY3DPEHPK3PXP'],
  ['chains: { main: { readTokenEnv: SECRET } }', 'SUPERSECRET1'],
  ['follow: { l1: { chainId: 1, rpcEnv: SECRET } }', 'a1b2c3d4e5f60718'],
])('a secret that is pasted into %j is not printed', async (config, secret) => {
  const { code, stderr } = await serve([], { cwd: home({ 'pawl.yaml': config.replace('SECRET', secret) }) });
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/Env names an environment variable that is not set/),
  ]);
  expect(stderr).not.toContain(secret);
});

const KEY_LINE = KEY.split('\n')[1];
test.each([
  ['as keyFile', JSON.stringify({ keyFile: KEY }), 'keyFile must be the path of a file'],
  [
    'as keyFile, without its first and last line',
    `keyFile: ${KEY_LINE}`,
    'keyFile must be the path of a file',
  ],
  ['where YAML reads an alias', `keyFile: *${KEY_LINE}`, 'Unresolved alias'],
])('a key that is pasted %s is not printed', async (_, config, cause) => {
  const { code, stderr } = await serve([], { cwd: home({ 'pawl.yaml': config }) });
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr).not.toContain(KEY_LINE.slice(-8));
});
