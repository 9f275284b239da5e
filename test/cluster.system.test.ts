import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { startNode } from 'pawl';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { PATIENCE_MS, TestCluster, writeKey, type ClusterNode } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { runPawl } from './support/process';

jest.setTimeout(240_000);

const MiB = 1024 * 1024;
const TXS = '/v1/chains/main/txs';
const bodies = (count: number, bytes: number) => Array.from({ length: count }, () => randomBytes(bytes));
const soon = <T>(attempt: () => T | Promise<T>) => eventually(attempt, PATIENCE_MS);

/** One member of etcd is enough where it is not etcd that fails, and a long lease where no node does. */
async function newCluster(config: ConstructorParameters<typeof TestCluster>[1] = {}) {
  return new TestCluster(await startEtcd({ size: 1 }), {
    ...config,
    cluster: { leaseSeconds: 15, ...config.cluster },
  });
}

/** Runs `use` on a node's directory with no `cluster` in its config. */
async function alone(node: ClusterNode, use: () => Promise<unknown>, args: string[] = [], env = {}) {
  const { config } = node;
  node.config = { ...config, cluster: null };
  await node.start({ args, env });
  await use();
  expect(await node.stop('SIGTERM')).toBe(0);
  node.config = config;
}

async function floorOf({ etcd }: TestCluster) {
  return JSON.parse(await etcd.ctl('get', '--print-value-only', '/pawl/test/state/floor')).offset as number;
}

it('serves reads from replicas, sends commands to the leader, and hands over when the leader stops', async () => {
  const cluster = await newCluster({ cluster: { leaseSeconds: 600 } });
  const replica = await (
    await cluster.add({ keyFile: null, cluster: { readOnly: true, advertise: null } })
  ).start();
  await expect(replica.get('/v1/chains/main')).rejects.toThrow('does not have the start');
  const leader = await (await cluster.add()).start();
  const standby = await (await cluster.add()).start();
  await soon(() => replica.get('/readyz'));

  for (const path of [`${TXS}?wait=sealed`, '/v1/admin/chains/main/pause']) {
    const { status, headers } = await standby.post(path, 'a');
    expect([status, headers.get('location')]).toEqual([307, leader.url + path]);
  }
  const { id } = await replica.client().submit('a', { wait: 'sealed' });
  const reader = replica.client();
  await soon(async () => expect(await reader.proof(id)).toMatchObject({ index: 0 }));
  expect(await reader.export(() => {}, { from: '2020-01' })).toMatchObject({ start: 0, end: 1 });
  expect(
    (await fetch(`${leader.url}/v1/cluster/backup`, { headers: { authorization: 'Bearer x' } })).status,
  ).toBe(401);

  await cluster.converge();
  expect(await replica.status()).toMatchObject({
    actors: [],
    cluster: { role: 'replica', leader: leader.url, lag: 0 },
  });
  expect(await (await fetch(`${standby.url}/metrics`)).text()).toContain(
    'pawl_cluster_role{role="standby"} 1',
  );
  expect((await runPawl(['status', '--url', standby.url])).stdout).toContain(
    `standby in cluster test; leader ${leader.url}`,
  );
  expect(existsSync(join(replica.data, 'key.pem'))).toBe(false);

  // The lease would last ten minutes, so only giving it up can explain a new leader.
  expect(await leader.stop('SIGTERM')).toBe(0);
  expect(await cluster.client().submit('b')).toMatchObject({ index: 1 });
  expect(await standby.stop('SIGTERM')).toBe(0);
  await soon(async () =>
    expect((await replica.status()).cluster).toMatchObject({ role: 'replica', leader: null }),
  );
  expect((await replica.post(TXS, 'c')).status).toBe(503);
});

it('never shows a client less than it has seen, and moves its stream off a node that is cut off', async () => {
  const cluster = await newCluster({ cluster: { leaseSeconds: 6 } });
  const leader = await (await cluster.add()).start();
  const lagging = await (await cluster.add({ cluster: { readOnly: true } })).start();
  const url = [lagging.url, leader.url];
  const stream = connect({ url }).follow({ from: 0 });
  await leader.client().submit('a');
  expect((await stream.next()).value).toMatchObject({ index: 0 });

  lagging.cutOff();
  await leader.client().submit('b', { wait: 'batched' });
  const { text: since } = await leader.client().checkpoint();
  const offset = (await leader.status()).watermarks.low;
  expect(await lagging.get('/v1/chains/main')).toMatchObject({ size: 1 });
  await expect(lagging.get(`/v1/chains/main?minOffset=${offset}`, 10_000)).rejects.toThrow(
    `short of ${offset}`,
  );
  expect(await connect({ url }).checkpoint({ since })).toMatchObject({ size: 2 });
  expect((await stream.next()).value).toMatchObject({ index: 1 });
  await stream.return(undefined);
});

it('pushes back when one node alone holds a full tail, and trims and compacts once a second has it', async () => {
  const cluster = await newCluster({ cluster: { tailBytes: 4 * MiB } });
  const leader = await (await cluster.add()).start();
  await leader.client().submitMany(bodies(50, 100_000));
  await soon(async () => expect((await leader.post(TXS, 'refused')).status).toBe(429));
  expect(await floorOf(cluster)).toBe(0);

  const waiting = leader.client().submit('patient');
  await (await cluster.add()).start();
  await waiting;
  await leader.client().submitMany(bodies(20, 100_000), { wait: 'finalized' });
  await soon(async () => expect((await leader.status()).cluster?.tailBytes).toBeLessThan(MiB));
  await expect(cluster.etcd.ctl('get', '--rev=5', 'anything')).rejects.toThrow('compacted');
  const { size } = await leader.client().info();
  expect(size).toBeGreaterThanOrEqual(71);
  expect(await cluster.replayAll()).toMatchObject({ main: { size } });
});

it('brings back a node that the tail has left behind: from events, or else from a backup', async () => {
  const main = { settlement: { finalizeAfterMs: 0 }, archive: { keepBytes: 0, segmentBytes: 200_000 } };
  const cluster = await newCluster({ cluster: { tailBytes: MiB }, chains: { main } });
  const leader = await (await cluster.add()).start();
  const [standby, late] = (await cluster.start(2)) as [ClusterNode, ClusterNode];
  async function leaveBehind() {
    await cluster.converge();
    const { low } = (await late.status()).watermarks;
    await late.stop('SIGTERM');
    await leader.client().submitMany(bodies(5, 100_000), { wait: 'finalized' });
    await soon(async () => expect(await floorOf(cluster)).toBeGreaterThan(low));
    const { size } = await leader.client().info();
    await soon(async () => expect(await leader.client().info()).toMatchObject({ archivedTo: size }));
    await cluster.converge();
  }
  const setAside = () => readdirSync(late.data).filter((name) => name.startsWith('set-aside'));

  await leaveBehind();
  await late.start();
  await cluster.converge();
  expect(setAside()).toEqual([]);

  await leaveBehind();
  for (const { data } of [leader, standby]) {
    renameSync(join(data, 'archive'), `${data}-cold-storage`);
    mkdirSync(join(data, 'archive'));
  }
  await late.start();
  await cluster.converge();
  expect(await late.client().info()).toMatchObject({ size: 10 });
  const { stdout } = await runPawl(['replay', '--json', '--data', join(late.data, setAside()[0] ?? '')]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, chains: { main: { size: 5 } } });
});

it('grows from a single node, and refuses another key, origin or history', async () => {
  const cluster = await newCluster();
  const [first, fork] = [await cluster.add(), await cluster.add()];
  await Promise.all([
    alone(first, () => first.client().submitMany(['a', 'b'], { wait: 'finalized' })),
    alone(fork, () => fork.client().submit('another history')),
  ]);
  await first.start();
  const second = await (await cluster.add()).start();
  await soon(() => second.get('/readyz'));
  expect(await second.client().submit('b')).toMatchObject({ index: 1, duplicate: true });

  const refusal = async (config: object, cause: RegExp) =>
    expect((await cluster.add(config)).start()).rejects.toThrow(cause);
  await refusal({ keyFile: writeKey() }, /exited with 2.*another key/s);
  await refusal({ keyFile: null }, /exited with 2.*needs keyFile/s);
  await refusal({ origin: 'elsewhere' }, /exited with 2.*another origin/s);
  await expect(fork.start()).rejects.toThrow(/exited with 1.*(history differs|another history)/s);
  expect(await cluster.replayAll()).toMatchObject({ main: { size: 2 } });
});

it('refuses another history, even one that ends with the very same event', async () => {
  const cluster = await newCluster();
  const [first, fork] = [await cluster.add(), await cluster.add()];
  const frozenClock = join(scratchDirectory(), 'frozen-clock.cjs');
  writeFileSync(frozenClock, 'Date.now = () => 1_800_000_000_000;');
  async function sequence(node: ClusterNode, body: string) {
    node.config = { ...node.config, chains: { main: { settlement: { kind: 'manual' } } } };
    async function use() {
      const chain = node.client();
      await chain.submit(body);
      await chain.admin.flush();
      await chain.admin.settle({ finalized: 1 });
      await chain.admin.pause();
    }
    await alone(node, use, [], { NODE_OPTIONS: `--require ${frozenClock}` });
  }
  await Promise.all([sequence(first, 'a'), sequence(fork, 'b')]);
  await first.start();
  await expect(fork.start()).rejects.toThrow(/exited with 1.*(history differs|another history)/s);
});

it('signs nothing from a member that is started alone, or whose etcd has lost its data, until told to', async () => {
  const cluster = await newCluster({ cluster: { leaseSeconds: 6 } });
  const first = await (await cluster.add()).start();
  const second = await (await cluster.add()).start();
  // Once etcd is wiped, only a finalized block shows that the clock settles this chain. Without one, finality is held.
  await first.client().submit('a', { wait: 'finalized' });
  await cluster.converge();
  await second.stop();
  await alone(second, async () => expect((await second.post(TXS, 'fork')).status).toBe(503));
  await first.client().submit('b');

  for (const member of cluster.etcd.members) {
    await member.kill();
    member.wipe();
    member.start();
  }
  expect(await first.server?.finished).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('lost its data'),
  });
  await expect(second.start()).rejects.toThrow('lost its data');

  await first.start({ args: ['--accept-fork'] });
  await second.start();
  expect(await second.client().submit('c')).toMatchObject({ index: 2 });
  await cluster.converge();
  await second.stop();
  await alone(second, async () => expect((await second.post(TXS, 'fork')).status).toBe(200), [
    '--accept-fork',
  ]);
  await expect(second.start()).rejects.toThrow(/history differs|another history/);
});

it('lets a host keep its chain through the loss of the lead, and applies a commit that only etcd has', async () => {
  const cluster = await newCluster({ cluster: { leaseSeconds: 6 } });
  const { data, config, port, proxies } = await cluster.add();
  const node = await startNode({ data, config, http: { port }, logLevel: 'silent' });
  onTestEnd(node.close);
  const chain = node.chain();
  await chain.submit('a', { wait: 'finalized' });
  await soon(() => expect(node.status().chains[0]?.heads.crossFinalized?.number).toBe(1));

  proxies[0]?.hold('answers');
  await expect(chain.submit('in etcd alone')).rejects.toMatchObject({ code: 'unavailable' });
  expect(await soon(() => chain.info())).toMatchObject({ size: 1 });
  proxies[0]?.release();
  expect(await soon(() => chain.submit('in etcd alone'))).toMatchObject({ index: 1, duplicate: true });
});
