import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { frameBody, frameCount, parseFrames } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { startServer } from './support/process';

const SLOW_APP = `export default {
  name: 'slow',
  version: '1',
  execute(tx) { for (const end = performance.now() + 1; performance.now() < end;); return tx.index; },
};`;
const NEVER_MS = 3_600_000;
const adminToken = 'the-admin-token-of-a-test';
const CALLS = 2000;
const bodies = Array.from({ length: CALLS }, (_, i) => `tx ${i}`);

const textsOf = (frames) =>
  Array.from({ length: frameCount(frames) }, (_, i) => Buffer.from(frameBody(frames, i)).toString());

/** A node, and a client that reaches it through a proxy which counts what the client asks about. */
async function setUp(main, { limits = {}, maxWaitMs = Infinity } = {}) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'app.js'), SLOW_APP);
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ limits, chains: { main } }));
  const node = await startServer({ cwd, env: { PAWL_ADMIN_TOKEN: adminToken } });
  const asked = { bodies: [], statuses: [] };
  const proxy = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, node.url);
    const isWait = url.searchParams.has('wait');
    if (isWait)
      url.searchParams.set(
        'timeoutMs',
        String(Math.min(maxWaitMs, Number(url.searchParams.get('timeoutMs')))),
      );
    const outgoing = request(url, { method: incoming.method, headers: incoming.headers }, (answer) => {
      if (isWait) asked.statuses.push(answer.statusCode);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    const body = Buffer.concat(await incoming.toArray().catch(() => []));
    if (isWait) asked.bodies.push(...textsOf(parseFrames(body)));
    outgoing.end(body);
  });
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestEnd(() => (proxy.close(), proxy.closeAllConnections()));
  const chain = connect({ url: `http://127.0.0.1:${proxy.address().port}` });
  const count = (status) => asked.statuses.filter((each) => each === status).length;
  return { chain, direct: connect({ url: node.url, adminToken }), asked, count };
}

describe('calls that wait send each body again only a few times', () => {
  it('behind a slow app', async () => {
    const { chain, asked } = await setUp({ app: 'app.js' });
    const results = await Promise.all(bodies.map((body) => chain.submit(body, { wait: 'executed' })));
    expect(results.map(({ index, receipt, duplicate }) => [index, receipt.output, duplicate])).toEqual(
      bodies.map((_, index) => [index, index, false]),
    );
    expect(asked.bodies.length).toBeLessThan(3 * CALLS);
  });

  it('when they are duplicates in any order, and blocks are small', async () => {
    const { chain, direct, asked } = await setUp({ app: 'app.js', block: { maxTxs: 20 } });
    await direct.submitMany(bodies);
    const indexes = bodies.map((_, i) => (i * 37) % CALLS);
    const results = await chain.submitMany(
      indexes.map((index) => bodies[index]),
      { wait: 'sealed' },
    );
    expect(results.map(({ index, block }) => [index, block > 0])).toEqual(indexes.map((i) => [i, true]));
    expect(asked.bodies.length).toBeLessThan(3 * CALLS);
  });

  it("when they outlast the node's timeout many times", async () => {
    const { chain, direct, asked, count } = await setUp(
      { batch: { maxDelayMs: NEVER_MS } },
      { maxWaitMs: 10 },
    );
    const results = chain.submitMany(bodies, { wait: 'batched' });
    await eventually(() => expect(count(202)).toBeGreaterThan(30));
    await direct.admin.flush();
    expect((await results).map(({ batch }) => batch)).toEqual(bodies.map(() => 1));
    expect(asked.bodies.length).toBeLessThan(3 * CALLS);
  });

  it('when the node has too many waiters, and each call has its own timeout', async () => {
    const { chain, direct, asked, count } = await setUp(
      { batch: { maxDelayMs: NEVER_MS } },
      { limits: { waitingRequests: 1 } },
    );
    const other = direct.submit('takes the only place', { wait: 'batched' });
    await eventually(async () =>
      expect(await direct.node.metrics()).toMatch('pawl_capacity_used{resource="waitingRequests"} 1'),
    );
    const some = bodies.slice(0, 100);
    const results = Promise.all(
      some.map((body, i) => chain.submit(body, { wait: 'batched', timeoutMs: NEVER_MS + i })),
    );
    void Promise.allSettled([other, results]); // They are awaited below, unless the test fails first.
    await eventually(() => expect(asked.bodies.filter((body) => body === 'tx 0').length).toBeGreaterThan(2));
    expect(count(429)).toBeGreaterThan(1);
    expect(asked.bodies.length).toBeLessThan(some.length / 2);
    await direct.admin.flush();
    await other;
    expect((await results).map(({ index, batch }) => [index, batch])).toEqual(some.map((_, i) => [i + 1, 1]));
  });
});
