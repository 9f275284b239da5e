import { connect } from 'pawl/client';
import { startAppNode } from '../../../../test/support/app-node';
import { eventually } from '../../../../test/support/eventually';
import { expectProblem, listenFor, MAIN } from '../fixtures/served-node';
import { subscribe } from '../fixtures/subscriber';

/** A body is a topic, a space and a key. */
const app = {
  name: 'reading',
  version: '1',
  execute(tx, ctx) {
    const [topic, key] = tx.text().split(' ');
    ctx.set(key, tx.index);
    ctx.set('last', tx.index);
    // The data looks like a log of the topic "a".
    if (topic !== 'none') ctx.emit(topic, { topic: 'a' });
    return key.startsWith('big') ? 'x'.repeat(50_000) : null;
  },
  queries: {
    echo: (args) => args,
    fails: () => Promise.reject(new Error('as ordered')),
    writes: (_, ctx) => ctx.set('a', 1),
    bigint: () => 1n,
  },
};

async function start(own = {}, options = {}) {
  const served = await listenFor(await startAppNode(own && { ...app, ...own }, options));
  return { ...served, client: connect({ url: served.url }) };
}

async function indexesOf(receipts) {
  const indexes = [];
  for await (const { index } of receipts) indexes.push(index);
  return indexes;
}

describe('queries', () => {
  test('take JSON and give JSON', async () => {
    const { get, client, chain } = await start();
    await chain.submit('a k', { wait: 'executed' });
    expect((await get(`${MAIN}/query/echo`)).json).toEqual({ result: {}, executedTo: 1 });
    for (const args of [{ text: 'é & ?#' }, 7, null, [true]]) {
      expect((await client.query('echo', args)).result).toEqual(args);
      expect((await chain.query('echo', args)).result).toEqual(args);
    }
    expect((await get('/metrics')).text).toContain('pawl_queries_total{chain="main",outcome="answered"} 5');
  });

  test.each([
    ['fails', 422, 'rejected', 'as ordered'],
    ['writes', 422, 'rejected', 'set is not a function'],
    ['bigint', 422, 'rejected', 'JSON cannot hold a bigint'],
    ['constructor', 404, 'not_found', 'no query "constructor"; it has echo, fails'],
    ['echo?args={', 400, 'invalid', 'args must be JSON'],
  ])('%s is answered with %i', async (target, status, code, detail) => {
    expectProblem(await (await start()).get(`${MAIN}/query/${target}`), status, code, detail);
  });

  test('are not found on a chain without an app', async () => {
    expectProblem(await (await start(null)).get(`${MAIN}/query/echo`), 404, 'not_found', 'runs no app');
  });

  test('read one state while execution goes on', async () => {
    const slow = async (_, ctx) => {
      const before = await ctx.get('last');
      await chain.submit('a second', { wait: 'executed' });
      return [before, await ctx.get('last'), await ctx.list('s')];
    };
    const { chain, client } = await start({ queries: { slow } });
    await chain.submit('a first', { wait: 'executed' });
    expect(await client.query('slow')).toEqual({ result: [0, 0, []], executedTo: 1 });
  });
});

describe('the stream of receipts', () => {
  test('goes from history into live before any block is sealed, and resumes from an id', async () => {
    const { chain, url } = await start();
    await chain.submitMany(['a 0', 'b 1'], { wait: 'executed' });
    const [all, resumed, live] = await Promise.all([
      subscribe(`${url}${MAIN}/stream/receipts?from=0`),
      subscribe(`${url}${MAIN}/stream/receipts?from=0`, { 'last-event-id': '1' }),
      subscribe(`${url}${MAIN}/stream/receipts`),
    ]);
    const { receipt } = await chain.submit('none 2', { wait: 'executed' });
    const ids = ({ events }) => events.map(({ id }) => id).join();
    await eventually(() => expect([all, resumed, live].map(ids)).toEqual(['1,2,3', '2,3', '3']));
    expect(live.events).toEqual([{ event: 'receipt', id: '3', data: receipt }]);
    expect((await chain.block('latest')).number).toBe(0);
  });

  test('with a topic, gives only receipts that have such a log, and still reaches its end', async () => {
    const { chain, client } = await start();
    await chain.submitMany(['a 0', 'b 1', 'none 2', 'a 3', 'b 4'], { wait: 'executed' });
    expect(await indexesOf(client.followReceipts({ topic: 'a', to: 5 }))).toEqual([0, 3]);
    expect(await indexesOf(client.followReceipts({ topic: 'b', from: 2, to: 4 }))).toEqual([]);
  });

  test('loses nothing at the seams of its pieces, nor where no app ran', async () => {
    const first = await start(null);
    await first.chain.submitMany(['x', 'y'], { wait: 'executed' });
    await first.node.close();
    const { chain, client } = await start({}, { data: first.data });
    for (const round of [0, 1])
      await chain.submitMany(
        Array.from({ length: 30 }, (_, i) => `a big${round}${i}`),
        { wait: 'executed' },
      );
    expect(await indexesOf(client.followReceipts({ to: 62 }))).toEqual(
      Array.from({ length: 60 }, (_, i) => i + 2),
    );
  });
});

test('state is listed in reverse, a page at a time', async () => {
  const { chain, client } = await start();
  await chain.submitMany(['a k1', 'a k2', 'a k3', 'a z'], { wait: 'executed' });
  const page = await client.listState({ prefix: 'k', reverse: true, limit: 2 });
  expect(page).toMatchObject({ entries: [{ key: 'k3' }, { key: 'k2' }], next: 'k2' });
  expect(await client.listState({ prefix: 'k', reverse: true, after: page.next })).toMatchObject({
    entries: [{ key: 'k1' }],
    next: null,
  });
});
