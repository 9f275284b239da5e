import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { parseConfig, type Node } from '@pawl/node';
import { onTestEnd } from '../../../../test/support/cleanup';
import { guardedCluster, PATIENCE_MS } from '../../../../test/support/cluster';
import { ETCD_ENV } from '../../../../test/support/etcd';
import { eventually } from '../../../../test/support/eventually';
import { joinCluster } from '../adapters/join';

jest.setTimeout(240_000);

const MiB = 1024 * 1024;
const logger = { debug() {}, info() {}, warn() {}, error() {} };

/** A member in this process. Its lease outlasts the test, so no answer comes from the lease having run out. */
async function startMember(cluster) {
  Object.assign(process.env, ETCD_ENV);
  const { data, config: given } = await cluster.add({ cluster: { leaseSeconds: 120, tailBytes: MiB } });
  const config = parseConfig(given);
  let node: Node;
  const observe = (opened: Node) => void (node = opened);
  const { lifecycle } = await joinCluster(
    { data, config, logger, observe, commits: new EventEmitter() },
    config.cluster,
  );
  onTestEnd(() => lifecycle.close());
  const until = (expected) =>
    eventually(() => expect(node.cluster.writeObstacle).toEqual(expected), PATIENCE_MS);
  return { node, lifecycle, until };
}

it('says why a member takes no writes: it follows, etcd is away or refuses, or it is stopping', async () => {
  const cluster = await guardedCluster();
  const { etcd } = cluster;
  const leader = await startMember(cluster);
  const standby = await startMember(cluster);
  await leader.until(null);
  await standby.until(expect.stringMatching(/does not lead/));

  await etcd.members[0].kill();
  await leader.until(expect.stringMatching(/^etcd at /));
  expect(leader.node.cluster.status().role).toBe('leader');
  etcd.members[0].start();
  await leader.until(null);

  const grant = (access) =>
    etcd.ctl('role', 'grant-permission', 'pawl', '--prefix=true', access, '/pawl/test/');
  await grant('read');
  await leader.until(expect.stringMatching(/permission denied/));
  await grant('readwrite');
  await leader.until(null);

  await leader.lifecycle.drain();
  expect(leader.node.cluster.writeObstacle).toMatch(/shutting down/);
  await leader.lifecycle.close();
  await standby.until(null);
});

it('says so when the tail is full, and when etcd is', async () => {
  const cluster = await guardedCluster({}, { args: [`--quota-backend-bytes=${4 * MiB}`] });
  const { node, until } = await startMember(cluster);
  const bodies = Array.from({ length: 11 }, () => randomBytes(100_000));
  // With all of them final, the member has nothing to commit as it closes.
  await node.chain('main').submitMany(bodies, { wait: 'finalized' });
  await until(expect.stringMatching(/tail is full/));
  await cluster.etcd.fill();
  await until(expect.stringMatching(/NOSPACE/));
});
