import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { scratchDirectory } from './support/cleanup';
import { ADMIN_TOKEN, PATIENCE_MS, TestCluster, type ClusterNode } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { PlainWriters } from './support/plain-writers';
import { runPawl, startServer } from './support/process';

/** More of them give a rare race more chances. */
const ROUNDS = Number(process.env.ROLLING_RESTARTS ?? 1);
jest.setTimeout(ROUNDS * 240_000);

const TXS = '/v1/chains/main/txs';
const soon = <T>(attempt: () => T | Promise<T>) => eventually(attempt, PATIENCE_MS);

const transfer = (via: { url: string }, to: string, token = ADMIN_TOKEN) =>
  runPawl(['cluster', 'transfer', to, '--url', via.url], { env: { PAWL_ADMIN_TOKEN: token } });

async function askTransfer(via: ClusterNode, to: unknown) {
  const response = await fetch(`${via.url}/v1/admin/cluster/transfer`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    body: JSON.stringify({ to }),
  });
  return { status: response.status, ...(await response.json()) };
}

const refusal = (status: number, detail: string) => ({ status, detail: expect.stringContaining(detail) });

it('loses and repeats nothing in rolling restarts, for writers that retry only a refused connection or a 503', async () => {
  const cluster = new TestCluster(await startEtcd({ size: 1 }), {
    cluster: { forwardWrites: true, leaseSeconds: 30 },
  });
  const nodes = await cluster.start(3);
  const kinds = [true, false].flatMap((keepAlive) =>
    [0, 0, 5, 30].map((pauseMs) => ({ keepAlive, pauseMs })),
  );
  const writers = new PlainWriters(
    nodes.map(({ url }) => url),
    kinds,
  );
  async function untilMoreIsWritten() {
    const { size } = writers.acknowledged;
    await soon(() => expect(writers.acknowledged.size).toBeGreaterThan(size + 30));
  }
  async function restart(node: ClusterNode) {
    await untilMoreIsWritten();
    expect(await node.stop('SIGTERM')).toBe(0);
    await node.start();
    await soon(() => node.get('/readyz'));
  }

  for (let round = 0; round < ROUNDS; round++) {
    // First as the guide says, and then as a platform does that knows nothing of the lead.
    const leader = await cluster.leader();
    const [first, second] = nodes.filter((node) => node !== leader);
    await restart(first);
    await restart(second);
    expect(await askTransfer(second, first.url)).toEqual({ status: 200, leader: first.url });
    await restart(leader);
    await restart(first);
  }
  await untilMoreIsWritten();
  await writers.stop();

  expect(writers.failures).toEqual([]);
  expect(writers.retries).toBeGreaterThan(0);
  const { size } = await (await cluster.leader()).client().info();
  const stored = new Map();
  for await (const { body, index } of nodes[0].client().follow({ from: 0, to: size }))
    stored.set(Buffer.from(body).toString(), index);
  expect(size).toBe(writers.acknowledged.size);
  expect(stored).toEqual(writers.acknowledged);
});

it('forwards writes, hands the lead to a chosen member, and keeps it when that member cannot take it', async () => {
  const env = { SUBMIT_TOKEN: 'secret' };
  const chains = { main: { submitTokenEnv: 'SUBMIT_TOKEN' }, other: {} };
  const cluster = new TestCluster(await startEtcd({ size: 1 }), {
    chains,
    cluster: { forwardWrites: true, leaseSeconds: 6 },
  });
  const first = await (await cluster.add()).start({ env });
  const unfit = await cluster.add({ chains: { main: chains.main } });
  const [second, replica] = [await cluster.add(), await cluster.add({ cluster: { readOnly: true } })];
  const app = join(scratchDirectory(), 'app.js');
  writeFileSync(app, 'throw new Error("broken");');
  const doomed = await cluster.add({ chains: { ...chains, other: { app } } });
  await Promise.all([second, replica, unfit, doomed].map((node) => node.start({ env })));
  const submit = (via: ClusterNode, path: string, body: BodyInit, headers = {}) =>
    fetch(via.url + path, {
      method: 'POST',
      body,
      redirect: 'manual',
      headers: { authorization: 'Bearer secret', ...headers },
    });

  expect((await second.post(TXS, 'no token')).status).toBe(401);
  const answer = await submit(replica, `${TXS}/bulk?wait=sealed`, gzipSync('"a"\n"b"\n'), {
    'content-type': 'application/x-ndjson',
    'content-encoding': 'gzip',
  });
  expect(await answer.json()).toMatchObject({ results: [{ index: 0, block: 1 }, { index: 1 }] });
  const offset = answer.headers.get('pawl-offset');
  expect(await second.get(`/v1/chains/main?minOffset=${offset}`)).toMatchObject({ size: 2 });

  const { pid } = first.server.child;
  expect(await transfer(replica, `${second.url}/`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('leads, and takes writes'),
  });
  await second.get('/readyz?role=leader');
  expect(await (await submit(first, TXS, 'c')).json()).toMatchObject({ index: 2 });
  expect((await first.status()).cluster).toMatchObject({ role: 'standby', leader: second.url });
  expect(first.server.child).toMatchObject({ pid, exitCode: null });
  expect(await askTransfer(first, second.url)).toEqual({ status: 200, leader: second.url });

  expect(await askTransfer(first, 7)).toMatchObject(refusal(400, 'the body must be'));
  expect(await askTransfer(first, 'http://nobody.invalid')).toMatchObject(refusal(404, first.url));
  expect(await askTransfer(first, replica.url)).toMatchObject(refusal(409, 'read replica'));
  expect(await askTransfer(first, unfit.url)).toMatchObject(refusal(409, 'leaves out the chain "other"'));
  await unfit.stop();
  const refused = askTransfer(first, unfit.url);
  expect((await submit(first, TXS, 'd')).status).toBe(200);
  expect(await refused).toMatchObject(
    refusal(409, `is down, cut off from etcd, or loading a backup; ${second.url} still leads`),
  );

  // This one takes the lead, and then stops, because its app does not load.
  expect(await askTransfer(first, doomed.url)).toMatchObject(refusal(409, 'the lead was lost on its way'));
  expect(await doomed.server.finished).toMatchObject({ code: 2 });
  const leader = await cluster.leader([first, second]);
  await soon(async () => expect((await replica.status()).cluster.leader).toBe(leader.url));

  // A frozen leader resets no connection.
  leader.server.child.kill('SIGSTOP');
  const unanswered = await submit(replica, `${TXS}?wait=sealed&timeoutMs=600000`, 'e');
  expect(await unanswered.json()).toMatchObject(refusal(503, 'no longer follows it'));
  await soon(async () => expect(await (await submit(replica, TXS, 'e')).json()).toMatchObject({ index: 4 }));
});

it('says that a single node has no lead to hand over, and which token that takes', async () => {
  const single = await startServer({ env: { PAWL_ADMIN_TOKEN: ADMIN_TOKEN } });
  expect(
    await Promise.all([transfer(single, single.url), transfer(single, single.url, 'wrong')]),
  ).toMatchObject([
    { code: 1, stderr: expect.stringContaining('no member of a cluster') },
    { code: 1, stderr: expect.stringContaining('needs the admin token') },
  ]);
});
