import { eventually } from '../../../../test/support/eventually';
import { policyFile, requestFor, startWitness, startWitnessed } from '../../../../test/support/witnessing';
import {
  ADMIN,
  bearer,
  expectProblem,
  listenFor,
  MAIN,
  setEnv,
  startServedNode,
} from '../fixtures/served-node';

const ADD = '/witness/add-checkpoint';
const listenForWitness = async () => listenFor({ node: (await startWitness(1)).node });

test("a witness's answers have the content types of the spec, and a request is bounded", async () => {
  const { post, get, node } = await listenForWitness();
  expect(await post(ADD, await requestFor(0, 3))).toMatchObject({
    status: 200,
    headers: { 'content-type': 'text/plain; charset=utf-8' },
    text: expect.stringMatching(/^— witness\.example\/w1 \S+\n$/),
  });
  const conflict = await post(ADD, await requestFor(0, 4));
  expect([conflict.status, conflict.headers['content-type'], conflict.text]).toEqual([
    409,
    'text/x.tlog.size',
    '3\n',
  ]);
  expect((await post(ADD, Uint8Array.of(0xff, 10, 10))).status).toBe(400);
  expectProblem(await post(ADD, 'x'.repeat(65_537)), 413, 'too_large');
  expect((await get('/metrics')).text).toContain('pawl_actor_trouble{chain="_witness",actor="witness"} 0');
  expect((await get('/readyz?role=leader')).status).toBe(200);

  await node.drain();
  expect(await post(ADD, await requestFor(3, 4))).toMatchObject({
    status: 503,
    headers: { 'retry-after': '1' },
  });
  expect(await (await startServedNode()).post(ADD, await requestFor(0, 3))).toMatchObject({ status: 404 });
});

test("publicCheckpoints opens a guarded chain's checkpoints and consistency proofs, and nothing else", async () => {
  setEnv({ TEST_READ: 'read-secret' });
  const { url } = await listenForWitness();
  const policy = policyFile(1, [1], () => `${url}/witness`);
  const settings = { readTokenEnv: 'TEST_READ', publicCheckpoints: true };
  const { get, chain } = await listenFor(await startWitnessed(policy, {}, settings));
  const { id } = await chain.submit('a', { wait: 'finalized' });

  for (const log of [MAIN, `${MAIN}/block-log`]) {
    expect((await get(`${log}/checkpoint`)).text).not.toContain('witness.example');
    expect((await get(`${log}/checkpoint?witnessed=true`)).text).toContain('— witness.example/w1 ');
    expect((await get(`${log}/proofs/consistency?from=1&to=1`)).status).toBe(200);
    for (const path of ['/proofs/inclusion?index=0&size=1', '/tile/0/000.p/1'])
      expectProblem(await get(log + path), 401, 'unauthorized');
  }
  for (const path of ['', '/txs', '/heads', `/txs/${id}/proof`])
    expectProblem(await get(MAIN + path), 401, 'unauthorized');
  expect((await get(`${MAIN}/txs/${id}/proof?witnessed=true`, bearer(ADMIN))).text).toContain(
    '— witness.example/w1 ',
  );
  await eventually(async () =>
    expect((await get('/metrics', bearer(ADMIN))).text.split('\n')).toEqual(
      expect.arrayContaining([
        'pawl_chain_witnessed_size{chain="main",log="blocks"} 2',
        'pawl_chain_witness_trouble{chain="main",witness="w1"} 0',
      ]),
    ),
  );
});
