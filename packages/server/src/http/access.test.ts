import { createInspection } from '@pawl/inspection';
import { startNode } from 'pawl';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { TEST_SIGNER } from '../../../../test/support/node';
import {
  ADMIN,
  bearer,
  callsTo,
  expectProblem,
  listenFor,
  MAIN,
  PEER,
  send,
  setEnv,
  startLoneLeader,
  startServedNode,
} from '../fixtures/served-node';
import { Access } from './access';

const LOCAL = 'nobody wrong other read submit peer admin';
const ANYONE = `${LOCAL} proxied`;
const READERS = 'read admin proxied';

/** Who gets past each route's guard on a chain with both tokens. A route that is missing here fails the test. */
const ADMITTED: Record<string, string> = {
  'GET /v1/chains': ANYONE,
  'GET /v1/status': ANYONE,
  'GET /healthz': ANYONE,
  'GET /readyz': ANYONE,
  'GET /metrics': 'nobody other read submit admin proxied',
  'GET /openapi.json': ANYONE,
  'POST /rpc': ANYONE, // Each call is guarded by the chain that it asks about.
  'POST /witness/add-checkpoint': ANYONE, // The log's signature stands in for a token.
  'GET /v1/chains/:chain': 'read submit admin proxied',
  'POST /v1/chains/:chain/txs': 'submit admin proxied',
  'POST /v1/chains/:chain/txs/bulk': 'submit admin proxied',
  'POST /v1/chains/:chain/txs/pipe': 'submit admin proxied',
  'POST /v1/chains/:chain/txs/held': 'submit admin proxied',
  'GET /v1/chains/:chain/txs': READERS,
  'GET /v1/chains/:chain/txs/:id': 'read submit admin proxied',
  'GET /v1/chains/:chain/txs/:id/proof': READERS,
  'GET /v1/chains/:chain/batches': READERS,
  'GET /v1/chains/:chain/batches/:number': READERS,
  'GET /v1/chains/:chain/proofs/inclusion': READERS,
  'GET /v1/chains/:chain/proofs/consistency': READERS,
  'GET /v1/chains/:chain/checkpoint': READERS,
  'GET /v1/chains/:chain/tile/*': READERS,
  'GET /v1/chains/:chain/block-log/checkpoint': READERS,
  'GET /v1/chains/:chain/block-log/proofs/inclusion': READERS,
  'GET /v1/chains/:chain/block-log/proofs/consistency': READERS,
  'GET /v1/chains/:chain/block-log/tile/*': READERS,
  'GET /v1/chains/:chain/proofs/state': READERS,
  'GET /v1/chains/:chain/txs/:id/receipt-proof': READERS,
  'GET /v1/chains/:chain/blocks': READERS,
  'GET /v1/chains/:chain/blocks/:number': READERS,
  'GET /v1/chains/:chain/state': READERS,
  'GET /v1/chains/:chain/state/*': READERS,
  'GET /v1/chains/:chain/query/:name': READERS,
  'GET /v1/chains/:chain/logs': READERS,
  'GET /v1/chains/:chain/heads': READERS,
  'GET /v1/chains/:chain/index': READERS,
  'GET /v1/chains/:chain/stream/txs': READERS,
  'GET /v1/chains/:chain/stream/blocks': READERS,
  'GET /v1/chains/:chain/stream/receipts': READERS,
  'GET /v1/chains/:chain/stream/heads': READERS,
  'POST /v1/admin/chains/:chain/pause': 'admin proxied',
  'POST /v1/admin/chains/:chain/resume': 'admin proxied',
  'POST /v1/admin/chains/:chain/flush': 'admin proxied',
  'POST /v1/admin/chains/:chain/settle': 'admin proxied',
  'POST /v1/admin/cluster/transfer': 'admin proxied',
  'POST /v1/admin/reload': 'admin proxied',
  // A browser asks this before it sends any token.
  'OPTIONS *': ANYONE,
  'GET /v1/admin/backup': 'admin proxied',
  'GET /v1/cluster/backup': 'peer',
  'GET /v1/cluster/events': 'peer',
  'GET /inspector': LOCAL,
  'GET /inspector/*': LOCAL,
  'GET /inspector/api/overview': LOCAL, // It is null unless the token reads every chain.
  ...Object.fromEntries(
    `actor events moment archive chain journey ids roots witnesses keys value queries history writes before
     mempool timers inbox find`
      .split(/\s+/)
      .map((question) => [`GET /inspector/api/${question}`, 'admin']),
  ),
};

const CALLERS = {
  nobody: {},
  wrong: bearer('read-secre'),
  other: bearer('other-secret'),
  read: bearer('read-secret'),
  submit: bearer('submit-secret'),
  peer: bearer(PEER),
  admin: bearer(ADMIN),
  proxied: { ...bearer(ADMIN), 'x-forwarded-for': '192.0.2.1' },
};

const chains = {
  vault: { readTokenEnv: 'TEST_READ', submitTokenEnv: 'TEST_SUBMIT' },
  other: { readTokenEnv: 'TEST_OTHER', submitTokenEnv: 'TEST_OTHER' },
  main: {},
  board: { submitTokenEnv: 'TEST_SUBMIT' },
};

/** What fastify was given, by whomever, and not what the table says. */
const mockRegistered = new Set<string>();
jest.mock(
  'fastify',
  () => (options: unknown) =>
    jest
      .requireActual('fastify')(options)
      .addHook('onRoute', ({ method, url }: { method: string; url: string }) => {
        mockRegistered.add(`${method} ${url}`);
      }),
);

beforeEach(() => {
  mockRegistered.clear();
  setEnv({ TEST_READ: 'read-secret', TEST_SUBMIT: 'submit-secret', TEST_OTHER: 'other-secret' });
});

it('guards every route that the server has, HEAD included', async () => {
  const leader = await startLoneLeader({ chains });
  const { url } = await listenFor(leader, createInspection(leader.node, null));
  const found: Record<string, string> = {};
  const expected = { ...ADMITTED };
  for (const route of mockRegistered) {
    const [method, pattern] = route.split(' ') as [string, string];
    if (method === 'HEAD') expected[route] = ADMITTED[`GET ${pattern}`] ?? 'not listed';
    const target =
      url +
      pattern
        .replace(/^\*/, '/*')
        .replace(':chain', 'vault')
        .replace(/:\w+|\*/g, '0');
    const admitted = [];
    for (const [caller, headers] of Object.entries(CALLERS)) {
      const { status } = await send(target, method, undefined, headers);
      expect([route, status]).not.toEqual([route, 500]);
      if (status !== 401 && status !== 403) admitted.push(caller);
    }
    found[route] = admitted.join(' ');
    const rebound = await send(target, method, undefined, { ...CALLERS.admin, host: 'rebound.example' });
    expect([route, rebound.status]).toEqual([route, 403]);
    if (method !== 'POST') continue;
    const foreign = await send(target, method, undefined, {
      ...CALLERS.admin,
      origin: 'https://foreign.example',
    });
    expect([route, foreign.status]).toEqual([route, 403]);
  }
  expect(found).toEqual(expected);
});

it('says which token it wants, and leaves open what has none', async () => {
  const { get, post } = await startServedNode({ config: { chains } });
  const refused = await post('/v1/chains/board/txs', 'a');
  expectProblem(refused, 401, 'unauthorized', 'the submit token of "board"');
  expect(refused.headers['www-authenticate']).toBe('Bearer');
  expect((await get('/v1/chains/board/txs')).json.txs).toEqual([]);
  expect((await post(`${MAIN}/txs`, 'a', CALLERS.wrong)).status).toBe(200);
  expect((await get('/v1/chains/%76ault/txs')).status).toBe(401);
  expect((await get('/v1/chains/vault/txs', { authorization: 'bearer  read-secret' })).status).toBe(200);
});

it("shows a guarded chain only to its tokens and the admin's", async () => {
  let broken = false;
  const sign = (message: Uint8Array) => {
    if (broken) throw new Error('the signer is broken');
    return TEST_SIGNER.sign(message);
  };
  const config = { chains: { ...chains, vault: { ...chains.vault, batch: { maxDelayMs: 0 } } } };
  const { get, post } = await startServedNode({ config, signer: { ...TEST_SIGNER, sign } });
  expect((await get('/readyz')).status).toBe(200);
  broken = true;
  onTestEnd(() => (broken = false));
  for (const body of ['a', 'a', '']) await post('/v1/chains/vault/txs', body, CALLERS.submit);
  await eventually(async () => expectProblem(await get('/readyz'), 503, 'unavailable', 'an actor failed'));
  expect((await get('/healthz')).status).toBe(200);

  for (const path of ['/v1/chains', '/v1/status', '/metrics', '/readyz']) {
    const shownTo = [];
    for (const [caller, headers] of Object.entries(CALLERS))
      if ((await get(path, headers)).text.includes('vault')) shownTo.push(caller);
    expect([path, ...shownTo]).toEqual([path, 'read', 'submit', 'admin', 'proxied']);
  }
  expect((await get('/v1/chains')).json.chains).toMatchObject([{ name: 'main' }, { name: 'board' }]);
  expect((await get('/metrics')).text).toContain('chain="main"');
});

it("keeps a guarded chain's tiles out of shared caches", async () => {
  const { get, node } = await startServedNode({ config: { chains } });
  await node.chain('vault').submit('a', { wait: 'batched' });
  const { headers } = await get('/v1/chains/vault/tile/0/000.p/1', CALLERS.read);
  expect(headers['cache-control']).toBe('private, max-age=31536000, immutable');
});

describe('a browser page', () => {
  it('cannot submit unless its origin is listed', async () => {
    const { url, post, chain } = await startServedNode();
    for (const origin of ['https://foreign.example', 'null', 'http://127.0.0.1:1']) {
      const answer = await post(`${MAIN}/txs`, 'a', { origin, 'content-type': 'text/plain' });
      expectProblem(answer, 403, 'forbidden', 'cors');
      expect(answer.headers['access-control-allow-origin']).toBeUndefined();
    }
    expect((await chain.info()).size).toBe(0);
    expect((await post(`${MAIN}/txs`, 'a', { origin: url })).status).toBe(200);
  });

  it('from a listed origin can ask first, submit, stream, and read errors with their Retry-After', async () => {
    const origin = 'https://app.example';
    const { url, get, post, chain } = await startServedNode({ config: { cors: [origin] } });
    const asking = {
      origin,
      'access-control-request-method': 'POST',
      'access-control-request-headers': 'authorization',
    };
    const preflight = await send(`${url}${MAIN}/txs`, 'OPTIONS', undefined, asking);
    expect([preflight.status, preflight.headers['access-control-allow-headers']]).toEqual([
      204,
      'authorization',
    ]);
    const accepted = await post(`${MAIN}/txs`, 'a', { origin });
    await chain.pause();
    const refused = await post(`${MAIN}/txs`, 'b', { origin });
    expect([accepted.status, refused.status]).toEqual([200, 503]);
    expect(refused.headers['access-control-expose-headers']).toBe('Retry-After, pawl-offset, pawl-balanced');
    for (const { headers } of [preflight, accepted, refused, await get(`${MAIN}/stream/txs`, { origin })])
      expect(headers).toMatchObject({
        'access-control-allow-origin': origin,
        vary: expect.stringContaining('Origin'),
      });
    const foreign = await get(MAIN, { origin: `${origin}.foreign.example` });
    expect(foreign.headers['access-control-allow-origin']).toBeUndefined();
  });

  it('cannot reach a loopback node under a name of its own', async () => {
    const { get } = await startServedNode();
    for (const host of ['localhost', 'LOCALHOST:1', 'pawl.localhost', '127.0.0.1:7340', '[::1]:7340'])
      expect((await get(MAIN, { host })).status).toBe(200);
    for (const host of [
      'rebound.example',
      '127.0.0.1.rebound.example',
      'localhost.rebound.example',
      'notlocalhost',
    ])
      expectProblem(await get(MAIN, { host }), 403, 'forbidden', 'Host');
  });

  it('cannot submit beyond loopback merely because its origin matches the Host', () => {
    const access = new Access({
      tokens: () => ({ chains: new Map() }),
      adminToken: ADMIN,
      cors: () => [],
      loopbackName: null,
      isPeer: () => false,
    });
    const request = {
      method: 'POST',
      headers: { host: 'rebound.example', origin: 'http://rebound.example' },
    };
    expect(access.refusalOfHost(request as never)).toBeUndefined();
    expect(() => access.require(request as never, 'submit', 'main')).toThrow('cors');
  });
});

describe('the log', () => {
  async function start(host: string) {
    const lines: string[] = [];
    const write = (...entry: unknown[]) => void lines.push(JSON.stringify(entry));
    const logger = { debug: write, info: write, warn: write, error: write };
    const node = await startNode({
      data: scratchDirectory(),
      config: { chains },
      http: { host, port: 0 },
      logger,
    });
    onTestEnd(node.close);
    return { node, log: () => lines.join('\n') };
  }

  it('warns of the chains that anyone beyond loopback can submit to', async () => {
    expect((await start('0.0.0.0')).log()).toMatch(/beyond loopback.*"chains":\["main"\]/);
    expect((await start('127.0.0.1')).log()).not.toContain('loopback');
  });

  it('has the cause of an internal error, and no token', async () => {
    const { node, log } = await start('127.0.0.1');
    const { get, post } = callsTo(node.url ?? '');
    jest.spyOn(node.chain('vault'), 'txs').mockRejectedValue(new Error('a bug'));
    const answer = await get('/v1/chains/vault/txs?token=read-secret', CALLERS.read);
    expectProblem(answer, 500, 'internal');
    await post('/v1/chains/vault/txs', 'a', CALLERS.other);
    await post('/v1/admin/chains/vault/flush', undefined, bearer(node.adminToken));
    expect(log()).toContain('a bug');
    expect(answer.text).not.toContain('a bug');
    for (const secret of ['-secret', node.adminToken]) expect(log()).not.toContain(secret);
  });
});
