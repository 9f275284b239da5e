// State roots through an upgrade, a cluster and a backup, with real processes.
import { cpSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkDirectory } from '@pawl/recovery';
import { startNode } from 'pawl';
import { connect, verifyStateProof } from 'pawl/client';
import { naiveStateTree } from '../packages/protocol/src/fixtures/naive-state-tree';
import { scratchDirectory } from './support/cleanup';
import { ADMIN_TOKEN, PATIENCE_MS, TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { copyOf } from './support/history';
import { runPawl, startServer } from './support/process';
import { buildLastRelease } from './support/release';

jest.setTimeout(400_000);

const env = { PAWL_ADMIN_TOKEN: ADMIN_TOKEN };
const VALUE_LENGTH = 2000;
const APP = `export default {
  name: 'accounts',
  version: '1',
  genesis(ctx) {
    for (let n = 0; n < ctx.params.accounts; n++) ctx.set('account/' + n, String(n).padEnd(${VALUE_LENGTH}));
  },
  execute: (tx, ctx) => ctx.set('last', tx.text()),
};`;

function chainOf(accounts, more = {}) {
  const app = join(scratchDirectory(), 'app.js');
  writeFileSync(app, APP);
  const quick = {
    batch: { maxDelayMs: 0 },
    block: { timeMs: 0, maxTxs: 1 },
    settlement: { finalizeAfterMs: 0 },
  };
  return { app, params: { accounts }, ...quick, ...more };
}

function configFlags(main) {
  const file = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(file, JSON.stringify({ chains: { main } }));
  return ['--config', file];
}

function rootOf(accounts, last) {
  const state = Object.fromEntries(
    Array.from({ length: accounts }, (_, n) => [`account/${n}`, String(n).padEnd(VALUE_LENGTH)]),
  );
  return naiveStateTree({ ...state, last }).root;
}

const isBuilt = ({ actors }) =>
  actors.some(({ actor, state }) => actor === 'state-tree' && state.includes('idle'));

const isSaved = ({ actors }) => actors.some(({ state }) => state === 'keeping.roots.idle, rows.saved');

test("the release's pruned directory gains its block log and state roots, through a kill at each step", async () => {
  // Enough for the tree to be saved in two commits.
  const [accounts, blocks] = [1200, 12];
  const cli = join(await buildLastRelease(), 'dist/cli.js');
  const old = await startServer({
    cli,
    args: configFlags(chainOf(accounts, { archive: { keepBytes: 0, segmentBytes: 4000 } })),
  });
  const oldChain = connect({ url: old.url });
  await oldChain.submitMany(
    Array.from({ length: blocks }, (_, n) => `old ${n}`),
    { wait: 'finalized' },
  );
  await eventually(async () => expect((await oldChain.info()).archivedTo).toBe(blocks));
  const { verifierKey } = await oldChain.info();
  await old.kill();
  const coldStorage = join(scratchDirectory(), 'archive');
  renameSync(join(old.data, 'archive'), coldStorage);
  expect(readdirSync(coldStorage).length).toBeGreaterThan(0);

  const main = chainOf(accounts, { stateRoots: { everyMs: 0 } });
  const expected = { value: 'after the kill', stateRoot: rootOf(accounts, 'after the kill') };

  /** True if the node was killed before it had proved a new block, and saved its tree. */
  async function upgradeUntilKilled(data, step) {
    const nodeArgs = ['--import', join(__dirname, 'support/kill-at-step.mjs')];
    const options = {
      data,
      args: configFlags(main),
      nodeArgs,
      env: { KILL_ON: data, KILL_AT: String(step) },
    };
    const server = await startServer(options).catch((error) =>
      expect(error.message).toContain('exited with null'),
    );
    if (!server) return true;
    const chain = connect({ url: server.url, retryForMs: 0 });
    async function upgrade() {
      while (!isBuilt(await chain.node.status())) await sleep(20);
      const { block } = await chain.submit('before the kill', { wait: 'sealed' });
      await chain.proveState('last', { minBlock: block });
      while (!isSaved(await chain.node.status())) await sleep(20);
    }
    const wasKilled = await upgrade().then(
      () => false,
      async () => (await server.finished).code === null,
    );
    await server.kill();
    return wasKilled;
  }

  let step = 0;
  for (let wasKilled = true; wasKilled; step++) {
    const data = copyOf(old.data);
    wasKilled = await upgradeUntilKilled(data, step);

    const node = await startNode({ data, config: { chains: { main } }, logLevel: 'silent' });
    await eventually(() => expect(isBuilt(node.status())).toBe(true));
    const { block } = await node.chain().submit('after the kill', { wait: 'sealed' });
    await eventually(async () =>
      expect(verifyStateProof(await node.chain().stateProof('last'), verifierKey)).toMatchObject({
        ...expected,
        block,
      }),
    );
    await node.close();
    cpSync(coldStorage, join(data, 'archive'), { recursive: true });
    expect(await checkDirectory(data)).toMatchObject({
      problems: [],
      chains: { main: { loggedBlocks: block + 1 } },
    });
  }
  expect(step).toBeGreaterThan(10);
});

test('a standby and a replica prove by the roots that their leader signs, and the standby goes on when that dies', async () => {
  const cluster = new TestCluster(await startEtcd({ size: 1 }), {
    cluster: { leaseSeconds: 2 },
    chains: { main: chainOf(100, { stateRoots: { everyMs: 0 } }) },
  });
  const leader = await (await cluster.add()).start();
  await leader.client().submit('first', { wait: 'sealed' });
  const standby = await (await cluster.add()).start();
  const replica = await (await cluster.add({ cluster: { readOnly: true } })).start();

  async function expectAllToProve(last) {
    const { block } = await cluster.client().submit(last, { wait: 'sealed' });
    for (const node of cluster.running)
      await eventually(
        async () =>
          expect(await node.get('/v1/chains/main/proofs/state?key=last')).toMatchObject({
            value: last,
            block,
            stateRoot: rootOf(100, last),
          }),
        PATIENCE_MS,
      );
  }
  for (const node of [standby, replica])
    await eventually(async () => expect(isBuilt(await node.status())).toBe(true));
  await expectAllToProve('second');
  // While roots keep coming, a follower is often a round behind, and must still give a proof.
  for (let n = 0; n < 20; n++) {
    await cluster.client().submit(`steady ${n}`, { wait: 'sealed' });
    for (const node of [standby, replica]) await node.get('/v1/chains/main/proofs/state?key=last');
  }
  await leader.stop();
  await expectAllToProve('third');
  await leader.start();
  await expectAllToProve('fourth');
  expect(await cluster.replayAll()).toMatchObject({ main: { loggedBlocks: 25, stateRoot: { block: 24 } } });
});

test('a backup that is ahead of its saved tree proves as its node did, while it is still read-only', async () => {
  // It rests for long, so it does not save its tree in a lull.
  const args = configFlags(chainOf(100, { stateRoots: { everyMs: 60_000 } }));
  const { url } = await startServer({ args, env });
  const { block } = await connect({ url }).submit('backed up', { wait: 'sealed' });
  const proof = await connect({ url }).proveState('last', { minBlock: block });

  const [backup, data] = [join(scratchDirectory(), 'backup'), join(scratchDirectory(), 'data')];
  expect(await runPawl(['backup', backup, '--url', url], { env })).toMatchObject({ code: 0 });
  expect(await runPawl(['restore', backup, '--data', data])).toMatchObject({ code: 0 });
  expect((await runPawl(['replay', '--data', data])).stdout).toContain(
    `The newest state root of "main", of block 1, was computed again from its diffs: ${rootOf(100, 'backed up')}`,
  );
  const restored = await startServer({ data, args });
  expect(await connect({ url: restored.url }).proveState('last')).toEqual(proof);
});
