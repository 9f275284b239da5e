import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';
import { RPC_API_KEY, startRpcProxy } from './support/rpc-proxy';

const env = {
  PAWL_ADMIN_TOKEN: 'the-admin-token-0123456789',
  SUBMIT: 'the-submit-token',
  READ: 'the-read-token',
  SETTLE: ANVIL_ACCOUNTS[0].key,
};

test('no secret reaches a log, an event, a backup, the status, the metrics or the inspector', async () => {
  const anvil = await startAnvil();
  await anvil.mine(4);
  const proxy = await startRpcProxy(anvil.url);
  const config = join(scratchDirectory(), 'pawl.yaml');
  const settlement = { kind: 'evm', rpc: proxy.url, keyEnv: 'SETTLE', intervalMs: 0, pollMs: 10 };
  const main = { submitTokenEnv: 'SUBMIT', readTokenEnv: 'READ', block: { timeMs: 5 }, settlement };
  writeFileSync(
    config,
    JSON.stringify({ chains: { main }, follow: { l1: { rpc: proxy.url, chainId: 901, pollMs: 10 } } }),
  );
  const server = await startServer({ env, args: ['--config', config, '--inspect', '--log-level', 'debug'] });
  const { url, data } = server;

  async function get(path, token = env.PAWL_ADMIN_TOKEN, status = 200) {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
    expect([path, response.status]).toEqual([path, status]);
    return Buffer.from(await response.arrayBuffer());
  }
  const status = async () => JSON.parse(String(await get('/v1/status')));

  await connect({ url, token: env.SUBMIT }).submit('hello', { wait: 'sealed' });
  await eventually(async () => expect((await anvil.rpc('txpool_status')).pending).toBe('0x1'));
  // Errors are where secrets leak, so let the RPC fail and repeat its own URL.
  proxy.answer = () => ({ error: { code: -32603, message: `no quota left for ${proxy.url}` } });
  await eventually(async () =>
    expect((await status()).actors.filter(({ error }) => error?.includes('quota'))).toHaveLength(2),
  );

  const { actors, watermarks } = await status();
  const paths = ['/v1/status', '/v1/chains', '/metrics', '/openapi.json', '/v1/admin/backup'].concat(
    [
      'overview',
      'events',
      `moment?offset=${watermarks.low}`,
      'chain?chain=main',
      'chain?chain=l1',
      'journey?chain=main&tx=0',
      ...['archive', 'witnesses', 'queries', 'mempool', 'timers', 'inbox'].map(
        (name) => `${name}?chain=main`,
      ),
    ]
      .concat(actors.map(({ chain, actor }) => `actor?address=${chain ? `${chain}/` : ''}${actor}`))
      .map((question) => `/inspector/api/${question}`),
  );
  const shown = new Map();
  for (const path of paths) shown.set(path, await get(path));
  shown.set('a refusal', await get(`/v1/admin/backup?token=${env.READ}`, env.SUBMIT, 401));
  const { stdout, stderr } = await server.kill('SIGTERM');
  shown.set('the log', Buffer.from(stdout + stderr));
  shown.set('the events', Buffer.from((await runPawl(['replay', '--data', data, '--events'])).stdout));
  for (const name of readdirSync(data, { recursive: true })) {
    if (name !== 'key.pem' && statSync(join(data, name)).isFile())
      shown.set(name, readFileSync(join(data, name)));
  }

  const pem = readFileSync(join(data, 'key.pem'), 'utf8');
  const keys = [
    Buffer.from(createPrivateKey(pem).export({ format: 'jwk' }).d, 'base64url'),
    Buffer.from(env.SETTLE.slice(2), 'hex'),
  ];
  const secrets = [env.PAWL_ADMIN_TOKEN, env.SUBMIT, env.READ, RPC_API_KEY, pem.split('\n')[1]].concat(
    keys.flatMap((key) => [key, key.toString('hex'), key.toString('base64')]),
  );
  expect(
    [...shown]
      .filter(([, bytes]) => secrets.some((secret) => bytes.includes(secret)))
      .map(([where]) => where),
  ).toEqual([]);
  expect(String(shown.get('the log'))).toContain('quota');
  expect(statSync(join(data, 'key.pem')).mode & 0o777).toBe(0o600);
});
