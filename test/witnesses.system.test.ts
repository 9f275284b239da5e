import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAddCheckpoint, parseCheckpoint, parsePolicy, verifyQuorum } from '@pawl/protocol';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { TestCluster, writeKey } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { sparePort } from './support/ports';
import { runPawl, startServer } from './support/process';
import { MAIN_KEY, requestFor } from './support/witnessing';

jest.setTimeout(120_000);

/** A node's config file and data directory, in a folder of their own. */
function siteOf(config) {
  const cwd = scratchDirectory();
  const data = join(cwd, '.pawl');
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  write('pawl.yaml', JSON.stringify(config));
  const pawl = (...args) => runPawl(args, { cwd });
  return {
    cwd,
    data,
    write,
    pawl,
    keys: async () => JSON.parse((await pawl('key', '--json')).stdout),
    serve: (options = {}) => startServer({ cwd, data, ...options }),
  };
}

const add = (url, body) =>
  fetch(`${url}/witness/add-checkpoint`, { method: 'POST', body, redirect: 'manual' });
const textAt = async (url) => (await fetch(url)).text();

test('from pawl key to a finalized block, past a paused witness, and no way back to an old backup', async () => {
  const main = {
    app: 'app.js',
    witnesses: { policy: 'witnesses.txt' },
    settlement: { kind: 'quorum' },
    block: { timeMs: 0 },
  };
  const operator = siteOf({ chains: { main } });
  operator.write('app.js', "export default { name: 'a', version: '1', execute() {} };");
  const { chains } = await operator.keys();
  const away = await runPawl(['key', '--data', operator.data], { cwd: scratchDirectory() });
  expect(away.stderr).toContain('this is not its key: pass --config');
  const sites = [1, 2, 3].map((n) => siteOf({ witness: { name: `w${n}`, logs: [chains.main] } }));
  const keys = await Promise.all(sites.map(async (site) => (await site.keys()).witness.verifierKey));
  const witnesses = await Promise.all(sites.map((site) => site.serve()));
  const lines = witnesses.map(({ url }, i) => `witness w${i + 1} ${keys[i]} ${url}/witness`);
  const policy = [...lines, 'group two 2 w1 w2 w3', 'quorum two'].join('\n');
  operator.write('witnesses.txt', policy);
  const server = await operator.serve();
  const chain = connect({ url: server.url, verifierKey: chains.main });
  await chain.submit('a', { wait: 'finalized' });
  expect(await operator.pawl('backup', 'old.backup', '--url', server.url)).toMatchObject({ code: 0 });

  witnesses[0].child.kill('SIGSTOP');
  const { id, status } = await chain.submit('b', { wait: 'finalized', timeoutMs: 8000 });
  expect(status).toBe('finalized');
  const { logProof } = JSON.parse(
    await textAt(`${server.url}/v1/chains/main/txs/${id}/receipt-proof?witnessed=true`),
  );
  verifyQuorum(logProof.slice(logProof.indexOf('\n\n') + 2), parsePolicy(policy));
  await witnesses[0].kill();
  await eventually(async () =>
    expect((await operator.pawl('status', '--url', server.url)).stdout).toMatch(
      /\(quorum\) +2 +3\n[^]*main\/gatherer: witness w1: /,
    ),
  );
  expect((await operator.pawl('status', '--url', witnesses[1].url)).stdout).toMatch(/\/main\/blocks +3\n/);
  await server.kill();

  const data = join(operator.cwd, 'restored');
  expect(await operator.pawl('restore', 'old.backup', '--data', data)).toMatchObject({ code: 0 });
  copyFileSync(join(operator.data, 'key.pem'), join(data, 'key.pem'));
  await expect(operator.serve({ data, args: ['--accept-fork'] })).rejects.toThrow(
    /exited with 2[^]*the witness w2 has cosigned size 2 of its transaction log, and this directory holds only 1/,
  );
});

test('a witness never cosigns two histories through kills, and cosigns nothing from a backup unless told to', async () => {
  const site = siteOf({ witness: { name: 'w', logs: [MAIN_KEY] } });
  const cosigned = [];
  let server;
  // Each of these pushes a history of its own, from whatever size the witness names. They share only the first entry.
  async function push(history) {
    for (let oldSize = 0; oldSize < 250;) {
      const body = await requestFor(oldSize, oldSize + 1, { history });
      const answer = await add(server.url, body).then(
        async (each) => [each.status, await each.text()],
        () => null,
      );
      if (!answer) return;
      if (answer[0] === 200) cosigned.push({ history, size: ++oldSize });
      else if (answer[0] === 409) oldSize = Number(answer[1]);
      // A history that was refused starts over, to meet a witness that might have forgotten.
      else await sleep(5, (oldSize = 0));
    }
  }
  for (let life = 0; life < 4; life++) {
    server = await site.serve();
    const { witness } = await connect({ url: server.url }).node.status();
    const known = witness.logs[0]?.size ?? 0;
    expect(known).toBeGreaterThanOrEqual(Math.max(0, ...cosigned.map(({ size }) => size)));
    const pushing = ['a', 'b', 'c', 'a', 'b', 'c'].map((history) => push(history));
    await eventually(() => expect(cosigned.at(-1)?.size).toBeGreaterThan(known + 3));
    await server.kill();
    await Promise.all(pushing);
  }
  const histories = new Set(cosigned.filter(({ size }) => size > 1).map(({ history }) => history));
  expect(histories.size).toBe(1);

  server = await site.serve({ args: ['--inspect'] });
  const page = JSON.parse(await textAt(`${server.url}/inspector/api/events?chain=_witness`));
  expect(JSON.stringify(page)).toContain('CheckpointCosigned');
  expect(await site.pawl('backup', 'w.backup', '--url', server.url)).toMatchObject({ code: 0 });
  await server.kill();
  expect(await site.pawl('replay', '--rebuild')).toMatchObject({ code: 0 });

  const data = join(site.cwd, 'restored');
  expect(await site.pawl('restore', 'w.backup', '--data', data)).toMatchObject({ code: 0 });
  const body = await requestFor(0, 1);
  server = await site.serve({ data });
  expect(await (await add(server.url, body)).text()).toContain('--accept-fork');
  await server.kill();
  expect((await site.pawl('key', '--data', data)).stderr).toContain('witness.pem is missing');
  copyFileSync(join(site.data, 'witness.pem'), join(data, 'witness.pem'));
  server = await site.serve({ data, args: ['--accept-fork'] });
  expect((await add(server.url, body)).status).toBe(409);
});

test("a cluster's standby serves witnessed checkpoints, and takes over as a witness with all that was cosigned", async () => {
  const witness = { name: 'w', keyFile: writeKey(), logs: [MAIN_KEY] };
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { witness });
  const { chains } = await siteOf({ keyFile: cluster.keyFile }).keys();
  const outside = siteOf({ witness: { name: 'outside', logs: [chains.main] } });
  const port = await sparePort();
  const policy = `witness o ${(await outside.keys()).witness.verifierKey} http://127.0.0.1:${port}/witness\nquorum o`;
  outside.write('witnesses.txt', policy);
  await outside.serve({ port });
  const main = {
    witnesses: { policy: join(outside.cwd, 'witnesses.txt') },
    settlement: { kind: 'quorum' },
    block: { timeMs: 0 },
  };
  const first = await (await cluster.add({ chains: { main } })).start();
  const second = await (await cluster.add({ chains: { main } })).start();

  const body = await requestFor(0, 3);
  expect((await add(second.url, body)).status).toBe(307);
  expect((await add(first.url, body)).status).toBe(200);
  await cluster.client().submit('a', { wait: 'finalized' });
  const note = await textAt(`${second.url}/v1/chains/main/checkpoint?witnessed=true&minOffset=latest`);
  verifyQuorum(note, parsePolicy(policy));

  await first.stop('SIGTERM');
  await cluster.leader();
  expect((await second.status()).witness.logs).toEqual([parseCheckpoint(parseAddCheckpoint(body).note)]);
  expect((await add(second.url, await requestFor(3, 4, { history: 'b' }))).status).toBe(422);
  expect(await second.client().submit('b', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });

  // The first leader's directory lacks that block, so it cannot found a cluster again.
  first.config.cluster.name = 'again';
  await expect(first.start({ args: ['--accept-fork'] })).rejects.toThrow('the witness o has cosigned size 2');
});

test('a witness that knows no log says so at its start', async () => {
  const server = await siteOf({ witness: { name: 'w' } }).serve();
  await eventually(() => expect(server.stderr()).toContain('List verifier keys under witness.logs'));
});
