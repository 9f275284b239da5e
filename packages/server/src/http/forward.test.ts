import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { onTestEnd } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { startTestNode } from '../../../../test/support/node';
import { ADMIN, bearer, dial, expectProblem, head, listenFor, MAIN } from '../fixtures/served-node';
import { setEnv, startServedNode } from '../fixtures/served-node';

jest.mock('../backpressure/limits', () => ({
  ...jest.requireActual('../backpressure/limits'),
  FORWARD_GRACE_MS: 20,
  MAX_FORWARDED_ANSWER_BYTES: 200_000,
  MAX_FORWARDED_WRITES: 3,
  get FORWARD_SILENCE_MS() {
    return mockLimits.silenceMs;
  },
  get LEADER_WAIT_MS() {
    return mockLimits.leaderWaitMs;
  },
}));
const mockLimits = { silenceMs: 0, leaderWaitMs: 0 };
beforeEach(() => Object.assign(mockLimits, { silenceMs: 600_000, leaderWaitMs: 600_000 }));

const TXS = `${MAIN}/txs`;

/** A member with no etcd behind it. The test tells it who leads. */
async function startStandby(leader: string | null, config = {}) {
  const listeners = new Set<() => void>();
  const cluster = {
    leaderElsewhere: leader,
    awaitsLeader: false,
    onLeadChange: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
    status: () => ({
      name: 'test',
      role: 'standby',
      leader,
      lag: 0,
      tailBytes: 0,
      members: [],
      trouble: null,
    }),
    requireRoom: () => undefined,
    inTouch: true,
  };
  function see(view) {
    Object.assign(cluster, view);
    for (const listener of [...listeners]) listener();
  }
  const advertise = 'http://127.0.0.1:1';
  const settings = { etcd: [advertise], advertise, forwardWrites: true };
  const served = await listenFor(await startTestNode({ config: { ...config, cluster: settings }, cluster }));
  const count = async (outcome: string) =>
    Number(
      new RegExp(`writes_total{outcome="${outcome}"} (\\d+)`).exec((await served.get('/metrics')).text)[1],
    );
  return { ...served, see, count, listeners };
}

/** A leader that answers only as the test says. */
async function startMockLeader() {
  const exchanges = [];
  const server = createServer((request, response) => exchanges.push({ request, response }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestEnd(() => server.close().closeAllConnections());
  const next = () => eventually(() => (expect(exchanges).not.toEqual([]), exchanges.shift()));
  return { url: `http://127.0.0.1:${server.address().port}`, server, next };
}

it("gives the leader's own answer to every kind of write, over one connection", async () => {
  setEnv({ TEST_SUBMIT: 'secret' });
  const cors = ['https://app.example'];
  const leader = await startServedNode({
    config: { cors, chains: { main: { submitTokenEnv: 'TEST_SUBMIT', maxTxBytes: 100 } } },
  });
  const standby = await startStandby(leader.url, { cors });
  let connections = 0;
  leader.listener.server.on('connection', () => connections++);
  const post = (path, body, headers = {}) => standby.post(path, body, { ...bearer('secret'), ...headers });

  const first = await post(`${TXS}?wait=executed`, 'a', { origin: cors[0] });
  expect(first.json).toMatchObject({ index: 0, receipt: {} });
  expect(first.headers).toMatchObject({ 'access-control-allow-origin': cors[0], 'pawl-balanced': 'true' });
  const zipped = {
    'content-encoding': 'gzip',
    'content-type': 'application/x-ndjson',
    'transfer-encoding': 'chunked',
  };
  expect((await post(`${TXS}/bulk`, gzipSync('1\n2\n'), zipped)).json).toMatchObject({
    results: [{ index: 1 }, { index: 2 }],
  });
  expect((await post('/v1/admin/chains/main/pause', '', bearer(ADMIN))).json).toMatchObject({ paused: true });
  expectProblem(await post(TXS, 'b'), 503, 'paused');
  expectProblem(await post(TXS, 'b', { origin: 'https://other.example' }), 403, 'forbidden');
  expect((await post(TXS, 'b', bearer('wrong'))).headers['www-authenticate']).toBe('Bearer');
  expect((await post('/witness/add-checkpoint', 'old 0')).text).toContain('not a witness');
  expect(connections).toBe(1);
  expect(await standby.count('answered')).toBe(7);

  // The leader refuses this one by its length, while most of it is still to be sent.
  expectProblem(
    await post(`${TXS}/bulk`, Buffer.alloc(17 * 2 ** 20), { 'content-type': 'application/octet-stream' }),
    413,
    'too_large',
  );
  const asking = (token) =>
    head(`POST ${TXS}`, { expect: '100-continue', 'content-length': 1, ...bearer(token) });
  await dial(standby.url, asking('wrong')).read(/^HTTP\/1.1 401/);
  await dial(standby.url, asking('secret')).read(/^HTTP\/1.1 100/);
  expect((await post(`${TXS}/pipe`, '')).headers.location).toBe(`${leader.url}${TXS}/pipe`);
});

it('sends a token to the leader alone, and a write no further than one hop', async () => {
  const leader = await startMockLeader();
  const standby = await startStandby(`${leader.url}/prefix`);
  const caller = dial(
    standby.url,
    head(`POST http://elsewhere.invalid${TXS}?wait=sealed`, { ...bearer('t'), cookie: 'a=b' }),
  );
  const { request, response } = await leader.next();
  expect(request.url).toBe(`/prefix${TXS}?wait=sealed`);
  expect(request.headers).toMatchObject({ authorization: 'Bearer t', host: new URL(leader.url).host });
  expect(request.headers.cookie).toBeUndefined();
  response.writeHead(307, { location: `${leader.url}/next` }).end();
  await caller.read(/^HTTP\/1.1 503.*no longer leads/s);

  const other = await startStandby(standby.url);
  standby.see({ leaderElsewhere: other.url });
  expectProblem(await standby.post(TXS, 'a'), 503, 'unavailable', 'no longer leads');
  expect([await standby.count('failed'), await other.count('failed')]).toEqual([2, 0]);
});

it('answers 503 whenever the leader fails, even in the middle of its answer', async () => {
  const leader = await startMockLeader();
  const standby = await startStandby(leader.url);
  async function expect503(detail, misbehave) {
    const answer = standby.post(TXS, 'a');
    misbehave((await leader.next()).response);
    expectProblem(await answer, 503, 'unavailable', detail);
  }
  await expect503('hang up', (response) => response.destroy());
  await expect503('did not answer', (response) =>
    response.write('x'.repeat(100_000), () => response.destroy()),
  );
  await expect503('status 502', (response) => response.writeHead(502).end('Bad Gateway'));
  await expect503('no longer follows it', () => standby.see({ leaderElsewhere: null }));
  standby.see({ leaderElsewhere: leader.url });

  mockLimits.silenceMs = 200;
  const patient = standby.post(`${TXS}?wait=finalized`, 'a');
  const { response } = await leader.next();
  await expect503('silent', () => undefined);
  response.end('x'.repeat(1_000_000));
  expect((await patient).bytes.length).toBe(1_000_000);

  leader.server.close().closeAllConnections();
  expectProblem(await standby.post(TXS, 'a'), 503, 'unavailable', 'did not answer');
  for (const resource of ['forwardedWrites', 'admittedBytes', 'unsentBytes'])
    await standby.untilUsed(resource, 0);
  expect(standby.listeners.size).toBe(0);
});

it('holds little of what the leader does not read, refuses more than it has room for, and passes a hang-up on', async () => {
  const leader = await startMockLeader();
  const standby = await startStandby(leader.url);
  const bytes = 256 * 2 ** 20;
  const callers = [1, 2, 3].map(() =>
    dial(standby.url, `${head(`POST ${TXS}/bulk`, { 'content-length': bytes })}a`),
  );
  const exchanges = [await leader.next(), await leader.next(), await leader.next()];
  const megabyte = Buffer.alloc(2 ** 20);
  for (let i = 0; i < 64; i++) callers[0].socket.write(megabyte);
  expectProblem(await standby.post(TXS, 'a'), 429, 'overloaded', 'on their way to the leader');
  expect(await standby.used('admittedBytes')).toBe(3 * 256 * 1024);
  expect(callers[0].socket.writableLength).toBeGreaterThan(32 * 2 ** 20);

  for (const { socket } of callers) socket.destroy();
  for (const { request } of exchanges) await expect(request.toArray()).rejects.toThrow('aborted');
  await standby.untilUsed('admittedBytes', 0);
  expect(await standby.count('abandoned')).toBe(3);
});

it('holds a write until there is a leader, but not for long', async () => {
  const leader = await startMockLeader();
  const standby = await startStandby(null);
  standby.see({ awaitsLeader: true });
  const answer = standby.post(TXS, 'a');
  await standby.untilUsed('queuedSubmits', 1);
  standby.see({ awaitsLeader: false, leaderElsewhere: leader.url });
  (await leader.next()).response.setHeader('pawl-offset', 7).end('{}');
  expect(await answer).toMatchObject({ status: 200, headers: { 'pawl-offset': '7' } });

  mockLimits.leaderWaitMs = 10;
  standby.see({ awaitsLeader: true, leaderElsewhere: null });
  await standby.node.drain();
  expectProblem(await standby.post(TXS, 'a'), 503, 'unavailable');
});

it('has the leader refuse a caller without a token before any of its body has come', async () => {
  setEnv({ TEST_SUBMIT: 'secret' });
  const leader = await startServedNode({ config: { chains: { main: { submitTokenEnv: 'TEST_SUBMIT' } } } });
  const standby = await startStandby(leader.url);
  const { read } = dial(standby.url, head(`POST ${TXS}`, { 'content-length': 100_000 }));
  expect(await read(/^HTTP.*\r/)).toMatch(/^HTTP\/1.1 401/);
  await standby.untilUsed('admittedBytes', 0);
});

it('answers a write as things stand if it has no room to wait for a leader', async () => {
  const standby = await startStandby(null, { limits: { admittedBytes: 1024 * 1024 } });
  standby.see({ awaitsLeader: true });
  onTestEnd(() => standby.see({ awaitsLeader: false }));
  await standby.node.drain();
  for (let i = 0; i < 4; i++) dial(standby.url, head(`POST ${TXS}`, { 'transfer-encoding': 'chunked' }));
  await standby.untilUsed('admittedBytes', 1024 * 1024);
  expectProblem(await standby.post(`/v1/admin/chains/main/pause`, '{}', bearer(ADMIN)), 503, 'unavailable');
});
