// What etcd itself may do to a cluster: run out of space, refuse to compact, lose its quorum, and hold a long tail.
import { randomBytes } from 'node:crypto';
import { guardedCluster, PATIENCE_MS } from './support/cluster';
import { eventually } from './support/eventually';
import { startGrpcProxy } from './support/grpc-proxy';

jest.setTimeout(240_000);

const MiB = 1024 * 1024;
const TXS = '/v1/chains/main/txs';
const soon = (attempt) => eventually(attempt, PATIENCE_MS);
const answerOf = async (request) =>
  request.then(async (response) => [response.status, await response.text()]);

/** The steps in docs/cluster.md. */
async function makeRoom(etcd) {
  const { header } = JSON.parse(await etcd.ctl('get', 'any', '--write-out=json'));
  await etcd.ctl('compact', '--physical', String(header.revision));
  await etcd.ctl('defrag');
  await etcd.ctl('alarm', 'disarm');
}

it.each([
  ['an idle cluster', () => undefined],
  ['a leader with a commit under way', (leader) => leader.post(TXS, 'cut off')],
])('tells why etcd stores nothing, and goes on once it has room: %s', async (_, meanwhile) => {
  const cluster = await guardedCluster({}, { args: [`--quota-backend-bytes=${MiB}`] });
  const leader = await (await cluster.add()).start();
  await (await cluster.add()).start();
  await leader.client().submit('before', { wait: 'finalized' });
  await cluster.etcd.fill();
  await meanwhile(leader);

  const cause = expect.stringMatching(/NOSPACE.*etcdctl alarm disarm/);
  for (const node of cluster.nodes) {
    await soon(async () => expect(await node.trouble()).toEqual(cause));
    await soon(async () => expect(await answerOf(fetch(`${node.url}/readyz`))).toEqual([503, cause]));
    await soon(async () => expect((await node.get(`${TXS}?limit=1`)).txs).toHaveLength(1));
  }
  expect(await answerOf(fetch(leader.url + TXS, { method: 'POST', body: 'refused' }))).toEqual([503, cause]);

  await makeRoom(cluster.etcd);
  await cluster.client().submit('after');
  for (const node of cluster.nodes) {
    await soon(() => node.get('/readyz'));
    await soon(async () => expect(await node.trouble()).toBeNull());
  }
});

// etcd 3.4 lets any user compact, so a proxy gives the answer of the versions that do not.
it('tells that its user may not compact, and trims the tail once it may', async () => {
  const cluster = await guardedCluster({ cluster: { tailBytes: MiB, leaseSeconds: 15 } });
  const proxy = await startGrpcProxy(cluster.etcd.urls[0]);
  proxy.denied.add('Compact');
  const leader = await (await cluster.add({ cluster: { etcd: [proxy.url] } })).start();
  await (await cluster.add()).start();
  await leader.client().submitMany(Array.from({ length: 11 }, () => randomBytes(100_000)));

  const cause = expect.stringMatching(/compact.*etcdctl user grant-role/);
  await eventually(async () => expect(await leader.trouble()).toEqual(cause));
  expect(await answerOf(leader.post(TXS, 'refused'))).toEqual([429, cause]);
  expect(await answerOf(fetch(`${leader.url}/readyz?role=leader`))).toEqual([503, cause]);

  proxy.denied.clear();
  await leader.client().submit('after');
  await soon(async () => expect(await leader.trouble()).toBeNull());
});

it('is no leader to a load balancer once etcd has lost its quorum, though its lease lasts', async () => {
  const cluster = await guardedCluster({ cluster: { leaseSeconds: 15 } }, { size: 3 });
  const leader = await (await cluster.add()).start();
  const probe = () => answerOf(fetch(`${leader.url}/readyz?role=leader`));
  await soon(() => leader.get('/readyz?role=leader'));
  const lost = cluster.etcd.members.slice(1);
  for (const member of lost) await member.kill();
  await soon(async () => expect(await probe()).toEqual([503, expect.stringContaining('etcd at')]));
  expect((await leader.status()).cluster.role).toBe('leader');

  for (const member of lost) member.start();
  await soon(() => leader.get('/readyz?role=leader'));
});

it('catches up on many small commits with few calls', async () => {
  const COMMITS = 500;
  const cluster = await guardedCluster({ cluster: { leaseSeconds: 15 } });
  const leader = await (await cluster.add()).start();
  for (let i = 0; i < COMMITS; i++) await answerOf(leader.post(TXS, String(i)));

  const proxy = await startGrpcProxy(cluster.etcd.urls[0]);
  const standby = await (await cluster.add({ cluster: { etcd: [proxy.url] } })).start();
  const reads = proxy.calls.filter((method) => method === 'Txn').length;
  await soon(async () => expect(await standby.get('/v1/chains/main')).toMatchObject({ size: COMMITS }));
  expect(reads).toBeLessThan(COMMITS / 20);
});
