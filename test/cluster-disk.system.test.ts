import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchDirectory } from './support/cleanup';
import { guardedCluster, PATIENCE_MS } from './support/cluster';
import { eventually } from './support/eventually';
import { CLI } from './support/process';

jest.setTimeout(240_000);

const soon = (attempt) => eventually(attempt, PATIENCE_MS);
const hasLease = async ({ etcd }, { url }) => (await etcd.keys(`/pawl/test/members/${url}`)).length > 0;

/** `env` is for the process whose disk it is. */
function hangingDisk() {
  const flag = join(scratchDirectory(), 'hangs');
  const preload = join(__dirname, 'support/hanging-disk.cjs');
  return {
    env: { NODE_OPTIONS: `--require ${preload}`, HANG_WHILE: flag, HANG_BUILD: CLI },
    hang: () => writeFileSync(flag, ''),
    answer: () => rmSync(flag),
  };
}

/** A program that embeds a node. It takes the arguments of `pawl serve`, and SIGTERM closes the node with no time limit. */
function embeddingProgram() {
  const path = join(scratchDirectory(), 'host.mjs');
  const program = `
    import { startNode } from ${JSON.stringify(join(dirname(CLI), 'index.js'))};
    const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
    const node = await startNode({ data: flag('--data'), configFile: flag('--config'), http: { port: Number(flag('--port')) } });
    process.on('SIGTERM', node.close);
    console.log('pawl listening on', node.url);`;
  writeFileSync(path, program);
  return path;
}

it('a standby whose disk hangs is not ready and has no lease, until the disk answers', async () => {
  const [cluster, disk] = [await guardedCluster(), hangingDisk()];
  const leader = await (await cluster.add()).start();
  const standby = await (await cluster.add({ cluster: { leaseSeconds: 2 } })).start({ env: disk.env });
  await soon(() => standby.get('/readyz'));
  disk.hang();
  await leader.client().submit('a');
  await soon(() => expect(standby.get('/readyz')).rejects.toThrow('disk has not answered'));
  await soon(async () => expect(await hasLease(cluster, standby)).toBe(false));

  disk.answer();
  await soon(() => standby.get('/readyz'));
  await soon(async () => expect((await standby.status()).cluster).toMatchObject({ lag: 0, trouble: null }));
});

it('a leader whose disk hangs makes way, and follows once the disk answers', async () => {
  const [cluster, disk] = [await guardedCluster(), hangingDisk()];
  const first = await (await cluster.add({ cluster: { leaseSeconds: 2 } })).start({ env: disk.env });
  const second = await (await cluster.add()).start();
  await cluster.leader();
  disk.hang();
  expect(await cluster.client().submit('a')).toMatchObject({ index: 0 });
  await cluster.leader([second]);
  expect(await first.trouble()).toMatch('disk has not answered');
  disk.answer();
  await cluster.converge();
});

async function beginCommit(leader) {
  leader.post('/v1/chains/main/txs', 'stuck').catch(() => undefined);
  await soon(async () => {
    const { high, low } = (await leader.status()).watermarks;
    expect(high).toBeGreaterThan(low);
  });
}

it.each([
  ['a commit', beginCommit],
  ['its last snapshot', () => undefined],
])(
  'an embedded leader that is closed while its disk hangs on %s gives up its lease',
  async (_, meanwhile) => {
    const [cluster, disk] = [await guardedCluster(), hangingDisk()];
    const leader = await (await cluster.add()).start({ env: disk.env, cli: embeddingProgram() });
    const standby = await (await cluster.add()).start();
    await cluster.converge();
    disk.hang();
    await meanwhile(leader);
    leader.server.child.kill('SIGTERM');

    await cluster.leader([standby]);
    expect(await hasLease(cluster, leader)).toBe(false);
    await standby.client().submit('after');
    disk.answer();
    expect(await leader.server.finished).toMatchObject({ code: 0 });
  },
);
