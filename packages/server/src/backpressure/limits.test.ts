import { ADMIN, bearer, dial, expectProblem, head, MAIN, startServedNode } from '../fixtures/served-node';

// So that a slow machine does not free what these tests fill, and the longest line is quick to fill.
jest.mock('./limits', () => ({
  ...jest.requireActual('./limits'),
  PIPE_IDLE_MS: 60_000,
  UPLOAD_GRACE_MS: 60_000,
  MAX_QUEUED_SUBMITS: 4,
}));

const MiB = 1024 * 1024;

it('takes 256 pipes, and another once one has gone', async () => {
  const { url, post, untilUsed } = await startServedNode();
  const open = head(`POST ${MAIN}/txs/pipe`, { 'transfer-encoding': 'chunked' });
  const [first] = Array.from({ length: 256 }, () => dial(url, open));
  await untilUsed('pipes', 256);
  expectProblem(await post(`${MAIN}/txs/pipe`), 429, 'overloaded', 'limit of 256 open pipes');
  first.socket.destroy();
  await untilUsed('pipes', 255);
  expect((await post(`${MAIN}/txs/pipe`)).status).toBe(200);
});

it("limits the submits that wait for a chain's turn, and leaves room for another chain", async () => {
  const { post, bulk, chain, untilUsed } = await startServedNode({
    config: { chains: { main: {}, quiet: {} } },
  });
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  jest.spyOn(chain.turns, 'take').mockReturnValue(held);
  const queued = [post(`${MAIN}/txs`, 'a'), bulk(['b'])];
  await untilUsed('queuedSubmits', 2);
  expectProblem(await post(`${MAIN}/txs`, 'c'), 429, 'overloaded', '4 queued submits');
  expect((await post('/v1/chains/quiet/txs', 'd')).status).toBe(200);
  release();
  expect((await Promise.all(queued)).map(({ status }) => status)).toEqual([200, 200]);
  expect((await chain.info()).size).toBe(2);
  await untilUsed('queuedSubmits', 0);
});

it('holds 16 MiB of JSON uploads in all, and at most half of that for callers of /rpc', async () => {
  const names = Array.from({ length: 8 }, (_, i) => `chain${i}`);
  const chains = Object.fromEntries(names.map((name) => [name, {}]));
  const { url, post, untilUsed } = await startServedNode({ config: { chains } });
  const upload = (path: string) =>
    dial(url, head(`POST ${path}`, { ...bearer(ADMIN), 'content-length': MiB }));

  const open = names.map(() => upload('/rpc'));
  await untilUsed('commandBytes', 8 * MiB);
  expectProblem(await post('/rpc', '{}'), 429, 'overloaded', 'its share');
  open.push(...names.map((name) => upload(`/v1/admin/chains/${name}/settle`)));
  await untilUsed('commandBytes', 16 * MiB);
  expectProblem(await post('/rpc', '{}'), 429, 'overloaded', 'limit of 16777216 bytes of JSON');
  for (const { socket } of open) socket.destroy();
  await untilUsed('commandBytes', 0);
});

it('parses 100,000 JSON values, and no more', async () => {
  const { post } = await startServedNode();
  const values = (count: number) => JSON.stringify(Array(count).fill(0));
  expect((await post('/rpc', values(100_000))).json.error.message).toMatch('a batch holds');
  expectProblem(await post('/rpc', values(100_001)), 413, 'too_large', '100000 JSON values');
});
