import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import { startAppNode } from '../../../../test/support/app-node';
import { eventually } from '../../../../test/support/eventually';
import { dial, expectProblem, head, listenFor, MAIN, NEVER_MS } from '../fixtures/served-node';

/** A body is what its `check` returns, with a sender's `nextNonce` added. */
async function start(main, { data = undefined, stalled = false, limits = {} } = {}) {
  const execution = { gate: Promise.resolve(), release: () => undefined };
  const stall = () => void (execution.gate = new Promise((resolve) => (execution.release = resolve)));
  if (stalled) stall();
  const app = {
    name: 'nonces',
    version: '1',
    async check(tx, ctx) {
      const fields = tx.json();
      return fields.sender ? { nextNonce: (await ctx.get(fields.sender)) ?? 0, ...fields } : fields;
    },
    async execute(tx, ctx) {
      await execution.gate;
      const { sender, nonce, fails } = tx.json();
      if (fails) throw new Error('as ordered');
      if (sender) ctx.set(sender, nonce + 1);
    },
  };
  const served = await listenFor(await startAppNode(app, { data, config: { chains: { main }, limits } }));
  const outcomes = async (...all) =>
    (await served.bulk(all.map((fields) => JSON.stringify(fields)))).json.results.map(
      (each) => each.error?.code ?? each.index,
    );
  const one = (fields, query = '') => served.post(`${MAIN}/txs${query}`, JSON.stringify(fields));
  const untilHeld = (count) =>
    eventually(async () =>
      expect((await served.get('/metrics')).text).toContain(`pawl_mempool_held_txs{chain="main"} ${count}\n`),
    );
  return { ...served, execution, stall, outcomes, one, untilHeld };
}

const of = (sender, nonce, more = {}) => ({ sender, nonce, ...more });
const holding = { mempool: { holdMs: NEVER_MS } };

test('without a mempool, nothing looks at what check returns', async () => {
  const { outcomes } = await start({});
  expect(await outcomes(of('a', 5), { priority: 'high' }, of('a', 5, { priority: 9 }))).toEqual([0, 1, 2]);
});

test("one request is ordered by priority and then by arrival, and never against a sender's nonces", async () => {
  const { outcomes } = await start(holding);
  const request = [
    { n: 0 },
    of('a', 1, { priority: 9 }),
    of('a', 0),
    { n: 1 },
    { priority: 2 },
    { priority: -1 },
    of('b', 0, { priority: 2 }),
  ];
  expect(await outcomes(...request)).toEqual([2, 4, 3, 5, 0, 6, 1]);
});

test('requests within a window are ordered together', async () => {
  const { one } = await start({ mempool: { windowMs: 1000 } });
  const taker = one({ priority: 0 });
  await sleep(50);
  expect([(await one({ priority: 1 })).json.index, (await taker).json.index]).toEqual([0, 1]);
});

test('a higher nonce is held until its gap is filled, and a nonce that is taken conflicts', async () => {
  const { outcomes, one, untilHeld, chain } = await start(holding);
  expect(await outcomes(of('a', 2), of('a', 2, { rival: 1 }), of('b', 0))).toEqual(['held', 'conflict', 0]);
  expect(await outcomes(of('a', 2), of('a', 2, { rival: 2 }))).toEqual(['held', 'conflict']);
  const waiting = [
    one(of('a', 1)),
    one(of('a', 3), '?wait=executed'),
    chain.submit(JSON.stringify(of('a', 4))),
  ];
  await untilHeld(4);
  expect(await outcomes(of('a', 0), of('a', 0), { n: 1 })).toEqual([1, 1, 6]);
  expect(await Promise.all(waiting)).toMatchObject([
    { status: 200, json: { index: 2, duplicate: false } },
    { json: { index: 4, receipt: { outcome: 'succeeded' } } },
    { index: 5 },
  ]);
  expect(await outcomes(of('a', 2))).toEqual([3]);
  expectProblem(await one(of('a', 0, { rival: 1 })), 409, 'conflict', 'next nonce is 5');
  await untilHeld(0);
});

test('a transaction that is dropped gets not_yet, and can be sent again', async () => {
  const { one, outcomes } = await start({ mempool: { holdMs: 50 } });
  expectProblem(await one(of('a', 1)), 409, 'not_yet', 'dropped');
  expect(await outcomes(of('a', 0))).toEqual([0]);
  expect((await one(of('a', 1))).json).toMatchObject({ index: 1, duplicate: false });
});

test('nonces count on while execution lags, and a revert that spends none strands nothing', async () => {
  const { outcomes, one, stall, execution, chain } = await start(holding);
  stall();
  for (const nonce of [0, 1]) expect(await outcomes(of('a', nonce))).toEqual([nonce]);
  expect(await outcomes(of('a', 1, { rival: 1 }), of('a', 2, { fails: true }))).toEqual(['conflict', 2]);
  execution.release();
  await chain.flush();
  expect((await one(of('a', 2))).json.index).toBe(3);
});

test('after a restart, no nonce is taken twice for want of the backlog', async () => {
  const first = await start(holding);
  first.stall();
  await first.outcomes(of('a', 0));
  await first.crash();
  const second = await start(holding, { data: first.data, stalled: true });
  expectProblem(await second.one(of('a', 0, { rival: 1 })), 503, 'unavailable', 'knows no nonces');
  // No part of a request is placed, so the client can send all of it again.
  expectProblem(await second.bulk(['{}', JSON.stringify(of('a', 1))]), 503, 'unavailable');
  second.execution.release();
  await second.chain.flush();
  expect(await second.outcomes(of('a', 0, { rival: 1 }), of('a', 1))).toEqual(['conflict', 1]);
});

test('a flood of future nonces takes a bounded share of the pool, and stops nobody', async () => {
  const { outcomes, untilHeld } = await start({ mempool: { holdMs: NEVER_MS, maxHeld: 200 } });
  const flood = await outcomes(...Array.from({ length: 5000 }, (_, i) => of('flood', i + 1)));
  expect([flood.indexOf('not_yet'), new Set(flood)]).toEqual([20, new Set(['held', 'not_yet'])]);
  expect(await outcomes(of('a', 1), of('b', 0))).toEqual(['held', 0]);
  await outcomes(...Array.from({ length: 5000 }, (_, i) => of(`flood ${i}`, 1)));
  await untilHeld(200);
  expect(await outcomes(of('a', 0), of('c', 1), of('c', 0))).toEqual([1, 4, 3]);
});

test("the pool bounds a sender's bytes too", async () => {
  const { outcomes } = await start({ ...holding, maxTxBytes: 1 << 20 });
  const large = [1, 2, 3, 4].map((nonce) => of('a', nonce, { pad: 'x'.repeat(1_000_000) }));
  expect(await outcomes(...large)).toEqual(['held', 'held', 'held', 'not_yet']);
});

test.each([
  [{ priority: 'high' }, 'priority that check returns must be a finite number'],
  [{ nonce: 1 }, 'check must return a sender'],
  [of('a', 1.5), 'nonce that check returns must be a whole number'],
  [of('a', 1, { nextNonce: null }), 'nextNonce that check returns'],
])('a check that returns %j refuses the transaction', async (fields, detail) => {
  expectProblem(await (await start(holding)).one(fields), 422, 'rejected', detail);
});

test('a pause refuses before anything is held, and keeps what is held', async () => {
  const { outcomes, one, chain } = await start(holding);
  await outcomes(of('a', 1));
  await chain.pause();
  for (const nonce of [0, 5]) expectProblem(await one(of('a', nonce)), 503, 'paused');
  await chain.resume();
  expect(await outcomes(of('a', 0), of('a', 2))).toEqual([0, 2]);
});

test('callers that wait for held transactions crowd out nobody, and are forgotten when they hang up', async () => {
  const { url, one, untilUsed } = await start(holding, { limits: { waitingRequests: 2 } });
  const callers = [];
  for (const nonce of [1, 2, 3]) {
    const body = JSON.stringify(of('a', nonce));
    callers.push(dial(url, head(`POST ${MAIN}/txs?wait=executed`, { 'content-length': body.length }) + body));
    await untilUsed('heldRequests', nonce);
  }
  expect((await one(of('b', 0), '?wait=executed')).json.status).toBe('executed');
  for (const { socket } of callers) socket.destroy();
  await untilUsed('heldRequests', 0);
});

test('the transaction that fills a gap is not refused for those that follow it', async () => {
  const { outcomes, stall } = await start({ ...holding, maxUnexecutedTxs: 3 });
  stall();
  expect(await outcomes({ n: 0 })).toEqual([0]);
  for (const nonce of [1, 2, 3]) expect(await outcomes(of('a', nonce))).toEqual(['held']);
  expect(await outcomes(of('a', 0))).toEqual([1]);
  expect(await outcomes(of('a', 3))).toEqual([4]);
});

test('a node that stops lets go of those who wait', async () => {
  const { one, untilHeld, node } = await start(holding);
  const waiting = one(of('a', 1));
  await untilHeld(1);
  await node.drain();
  expectProblem(await waiting, 503, 'unavailable');
});

describe('the client', () => {
  test('waits for a held transaction without delaying the call that fills its gap', async () => {
    const { url, untilHeld } = await start(holding);
    const chain = connect({ url });
    const body = (nonce) => JSON.stringify(of('a', nonce));
    const later = [chain.submit(body(2), { wait: 'executed' }), chain.submitMany([body(1), '{}'])];
    await untilHeld(2);
    expect(await chain.submit(body(0))).toMatchObject({ index: 1 });
    expect(await Promise.all(later)).toMatchObject([
      { index: 3, status: 'executed' },
      [{ index: 2, duplicate: false }, { index: 0 }],
    ]);
  });

  test('fails with not_yet once it is dropped, or at once when its signal aborts', async () => {
    const { url, post } = await start({ mempool: { holdMs: 300 } });
    const chain = connect({ url });
    await expect(chain.submit(JSON.stringify(of('a', 1)))).rejects.toMatchObject({ code: 'not_yet' });
    await expect(
      chain.submit(JSON.stringify(of('a', 2)), { signal: AbortSignal.timeout(50) }),
    ).rejects.toMatchObject({ name: 'TimeoutError' });
    expectProblem(await post(`${MAIN}/txs/held`, '{"ids":["a"]}'), 400, 'invalid', 'ids');
  });
});

test.each([[{}], [holding]])(
  'maxUnexecutedTxs refuses whole requests beyond it, with %j',
  async (settings) => {
    const { outcomes, one, bulk, stall, execution, chain } = await start({
      ...settings,
      maxUnexecutedTxs: 3,
    });
    stall();
    expect(await outcomes({ n: 0 }, { n: 1 })).toEqual([0, 1]);
    expectProblem(await bulk(['{"n":2}', '{"n":3}']), 429, 'overloaded', 'at most 3');
    const racing = await Promise.all([2, 3, 4].map((n) => one({ n })));
    expect(racing.filter(({ status }) => status === 200).length).toBeLessThanOrEqual(1);
    expect(await outcomes({ n: 0 }, { n: 5 }, { n: 6 })).toEqual([0, 'overloaded', 'overloaded']);
    execution.release();
    await chain.flush();
    // Or else it could never be sent.
    expect(await outcomes(...[10, 11, 12, 13].map((n) => ({ n })))).not.toContain('overloaded');
  },
);
