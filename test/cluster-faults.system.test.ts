import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from './support/cleanup';
import { PATIENCE_MS, TestCluster, type ClusterNode } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { Witness } from './support/witness';

jest.setTimeout(240_000);

const COUNTER = `export default {
  name: 'counter',
  version: '1',
  async execute(tx, ctx) { ctx.set('count', ((await ctx.get('count')) ?? 0) + 1); },
};`;

/** Three nodes on three members of etcd, under load, with a tail and segments small enough to turn over. */
async function underLoad() {
  const app = join(scratchDirectory(), 'counter.js');
  writeFileSync(app, COUNTER);
  const etcd = await startEtcd();
  const cluster = new TestCluster(etcd, {
    cluster: { tailBytes: 1024 * 1024 },
    chains: {
      main: {
        app,
        batch: { maxDelayMs: 50 },
        block: { timeMs: 150 },
        settlement: { finalizeAfterMs: 50 },
        archive: { keepBytes: 0, segmentBytes: 100_000 },
      },
    },
  });
  await cluster.start(3);
  const witness = new Witness(cluster);
  await witness.seeProgress();
  const leader = await cluster.leader();
  return { etcd, cluster, witness, leader, others: cluster.nodes.filter((node) => node !== leader) };
}

function untilStandby(node: ClusterNode) {
  return eventually(async () => expect((await node.status()).cluster?.role).toBe('standby'), PATIENCE_MS);
}

describe('no acknowledged transaction is lost or doubled, and one history is signed, when', () => {
  it('the leader is killed', async () => {
    const { cluster, witness, leader } = await underLoad();
    await leader.stop();
    await witness.seeProgress();
    await leader.start();
    await witness.seeProgress();
    await witness.verify();
    for (const { data } of cluster.nodes)
      expect(readdirSync(join(data, 'archive'))).toContainEqual(expect.stringMatching(/\.seg$/));
  });

  it('the leader is frozen past its lease, and woken', async () => {
    const { cluster, witness, leader, others } = await underLoad();
    leader.server?.child.kill('SIGSTOP');
    await cluster.leader(others);
    await witness.seeProgress();
    leader.server?.child.kill('SIGCONT');
    await untilStandby(leader);
    await witness.seeProgress();
    await witness.verify();
  });

  it('the leader is cut off from etcd, and what it sent arrives late', async () => {
    const { cluster, witness, leader, others } = await underLoad();
    leader.cutOff();
    const stranded = await leader.post('/v1/chains/main/txs', 'never acknowledged');
    expect(stranded.status).toBe(503);
    await cluster.leader(others);
    await witness.seeProgress();
    await untilStandby(leader);
    await expect(leader.get('/readyz')).rejects.toThrow('503');
    leader.reconnect();
    await witness.seeProgress();
    await witness.verify();
  });

  it('the member of etcd that leads it dies', async () => {
    const { etcd, witness } = await underLoad();
    await (await etcd.leader()).kill();
    await witness.seeProgress();
    await witness.verify();
  });

  it('etcd loses its quorum, and gets it back', async () => {
    const { etcd, cluster, witness, leader } = await underLoad();
    const lost = etcd.members.slice(0, 2);
    for (const member of lost) await member.kill();
    await untilStandby(leader);
    for (const node of cluster.nodes) {
      await eventually(async () =>
        expect((await node.post('/v1/chains/main/txs', 'refused')).status).toBe(503),
      );
      await eventually(() => node.get('/v1/chains/main/txs?limit=1'));
    }
    for (const member of lost) member.start();
    await witness.seeProgress();
    await witness.verify();
  });

  it("the leader's disk is wiped", async () => {
    const { etcd, witness, leader } = await underLoad();
    // Once the tail has lost its beginning, only a peer's backup can fill the disk again.
    await eventually(async () =>
      expect(await etcd.ctl('get', '/pawl/test/state/floor')).toMatch(/"offset":[1-9]/),
    );
    await leader.stop();
    rmSync(leader.data, { recursive: true });
    await leader.start();
    await witness.seeProgress();
    await eventually(() => expect(leader.server?.stderr()).toContain("Loaded a peer's backup"), PATIENCE_MS);
    await witness.verify();
  });
});
