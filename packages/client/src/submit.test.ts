import { MAX_REQUEST_BYTES, txId } from '@pawl/protocol';
import { eventually } from '../../../test/support/eventually';
import { connect } from './connect';
import { FakeNode, refuse } from './fixtures/fake-node';
import { bodiesFrom } from './fixtures/history';

async function setUp(options = {}) {
  const node = await FakeNode.start();
  const submits = () => node.seen.filter(({ query }) => !query.wait).map(({ bodies }) => bodies);
  return { node, submits, chain: connect({ url: node.url, ...options }) };
}

function holdAnswers(node) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  node.intercept = () => held;
  return release;
}

describe('submits', () => {
  it('share a request in call order, with one in flight', async () => {
    const { node, chain, submits } = await setUp();
    const release = holdAnswers(node);
    const calls = [chain.submit('a'), chain.submitMany(['b', 'a'])];
    await eventually(() => expect(submits()).toHaveLength(1));
    calls.push(chain.submit('c'));
    await new Promise((resolve) => setTimeout(resolve, 20));
    calls.push(chain.submit(Buffer.from('d')), chain.submitMany([]));
    release();
    const result = (body, index, duplicate = false) => ({ index, id: txId(body), duplicate });
    expect(await Promise.all(calls)).toEqual([
      result('a', 0),
      [result('b', 1), result('a', 0, true)],
      result('c', 2),
      result('d', 3),
      [],
    ]);
    expect(submits()).toEqual([
      ['a', 'b', 'a'],
      ['c', 'd'],
    ]);
  });

  it('are split at the limits of a request', async () => {
    const { node, chain, submits } = await setUp();
    const large = Array.from({ length: 17 }, (_, i) => String(i).padEnd(2 ** 20 - 4));
    const bodies = [...bodiesFrom(0, 10_000), ...large];
    const results = await chain.submitMany(bodies);
    expect(submits().map(({ length }) => length)).toEqual([10_000, 16, 1]);
    expect(
      results.every(
        ({ index, id }, i) =>
          index === i && node.history.txs[i].id === txId(bodies[i]) && id === node.history.txs[i].id,
      ),
    ).toBe(true);
  });

  it('shrink to fit a proxy, and only a body that never fits is refused', async () => {
    const { node, chain } = await setUp();
    node.intercept = ({ request }, response) =>
      request.headers['content-length'] > 100 && !!response.writeHead(413).end('<html>');
    const bodies = [...bodiesFrom(0, 40), 'x'.repeat(100), new Uint8Array(MAX_REQUEST_BYTES), 'last'];
    const results = await chain.submitMany(bodies);
    expect(node.history.bodies).toEqual([...bodiesFrom(0, 40), 'last']);
    expect(results.slice(40).map((result) => result.error?.code ?? result.index)).toEqual([
      'too_large',
      'too_large',
      40,
    ]);
  });

  it('take the bytes as they were at the call', async () => {
    const { node, chain } = await setUp();
    const buffer = Buffer.from('a');
    await Promise.all([chain.submit(buffer), chain.submit(buffer.fill('b'))]);
    expect(node.history.bodies).toEqual(['a', 'b']);
  });

  it('fail one by one when the node refuses one of them', async () => {
    const { node, chain } = await setUp();
    node.tamper = (_, { results }) => ({
      results: results.with(0, { error: { code: 'rejected', detail: 'no' } }),
    });
    expect(await Promise.allSettled([chain.submit('a'), chain.submit('b')])).toMatchObject([
      { reason: { code: 'rejected', detail: 'no', status: 422 } },
      { value: { index: 1 } },
    ]);
  });

  it('keep their places when an answer is lost', async () => {
    const { node, chain } = await setUp();
    node.tamper = (_, answer) => (node.seen.length <= 2 && node.hangUp(), answer);
    const results = await Promise.all(bodiesFrom(0, 5).map((body) => chain.submit(body)));
    expect(results.map(({ index }) => index)).toEqual([0, 1, 2, 3, 4]);
    expect(node.seen).toHaveLength(3);
  });

  it('sit out a pause, and report it when it outlasts them', async () => {
    const paused = { results: [{ error: { code: 'paused', detail: 'paused' } }] };
    const { node, chain } = await setUp();
    node.tamper = (_, answer) => (node.seen.length === 3 ? answer : paused);
    expect(await chain.submit('a')).toMatchObject({ index: 0 });
    expect(await connect({ url: node.url, retryForMs: 0 }).submitMany(['b'])).toEqual(paused.results);
  });

  it('do not overtake an earlier one that failed, and work again afterwards', async () => {
    const { node, chain } = await setUp({ retryForMs: 0 });
    let later;
    node.intercept = (_, response) => {
      later ??= chain.submit('b').catch((error) => error.code);
      return node.seen.length === 1 && refuse(response, 'overloaded');
    };
    await expect(chain.submit('a')).rejects.toMatchObject({ code: 'overloaded' });
    expect(await later).toBe('overloaded');
    expect(await chain.submit('c')).toMatchObject({ index: 0 });
  });

  it('that are aborted leave the queue, or end their request, and spare the others', async () => {
    const { node, chain, submits } = await setUp();
    node.intercept = ({ bodies }) => bodies[0] === 'hangs';
    const [first, second] = [new AbortController(), new AbortController()];
    const calls = [chain.submit('hangs', { signal: first.signal })];
    await eventually(() => expect(submits()).toHaveLength(1));
    calls.push(chain.submit('queued', { signal: second.signal }), chain.submit('kept'));
    second.abort('second');
    first.abort('first');
    expect(await Promise.allSettled(calls)).toMatchObject([
      { reason: 'first' },
      { reason: 'second' },
      { value: { index: 0 } },
    ]);
    expect(submits()).toEqual([['hangs'], ['kept']]);
  });

  it('with a bad argument send nothing', async () => {
    const { node, chain } = await setUp();
    for (const args of [
      [{ pay: 5 }],
      [new Uint32Array(1)],
      ['a', { wait: 'final' }],
      ['a', { wait: 'safe', timeoutMs: -1 }],
    ])
      await expect(chain.submit(...args)).rejects.toMatchObject({ code: 'invalid' });
    expect(node.seen).toEqual([]);
  });
});

describe('a wait', () => {
  it('keeps its place in call order, and holds up neither later submits nor earlier waits', async () => {
    const { node, chain } = await setUp();
    const done = [];
    const waitFor = (body, wait) => chain.submit(body, { wait }).then((result) => (done.push(body), result));
    const [a, b] = [waitFor('a', 'sealed'), waitFor('b', 'batched')];
    expect(await chain.submit('c')).toMatchObject({ index: 2 });
    expect(await chain.submit('d')).toMatchObject({ index: 3 });
    expect(done).toEqual([]);
    node.history.seal();
    const e = waitFor('e', 'sealed');
    expect(await a).toMatchObject({ index: 0, status: 'sealed', duplicate: false });
    expect(await b).toMatchObject({ index: 1, batch: 1 });
    await eventually(() => expect(node.history.txs).toHaveLength(5));
    expect(done).not.toContain('e');
    node.history.seal();
    expect(await e).toMatchObject({ index: 4, batch: 2 });
  });

  it('of many callers takes a few requests', async () => {
    const { node, chain } = await setUp();
    const waits = Promise.all(bodiesFrom(0, 500).map((body) => chain.submit(body, { wait: 'sealed' })));
    await eventually(() => expect(node.seen).toHaveLength(2));
    node.history.seal();
    expect((await waits).map(({ index, status }) => `tx ${index} ${status}`)).toEqual(
      bodiesFrom(0, 500).map((body) => `${body} sealed`),
    );
    expect(node.seen).toHaveLength(3);
  });

  it('gives the status so far after its own timeout, and goes on after one of the node', async () => {
    const { node, chain } = await setUp();
    expect(await chain.submitMany(['a', 'b'], { wait: 'sealed', timeoutMs: 20 })).toMatchObject([
      { status: 'sequenced' },
      { status: 'sequenced' },
    ]);
    let polls = 0;
    node.intercept = ({ query }) => {
      query.timeoutMs = '0';
      if (++polls === 5) node.history.seal();
    };
    expect(await chain.submit('c', { wait: 'sealed' })).toMatchObject({ status: 'sealed' });
  });

  it('for an old duplicate, or with a short timeout, does not stand behind a longer one', async () => {
    const { node, chain } = await setUp();
    await chain.submit('old');
    node.history.seal();
    const long = chain.submit('new', { wait: 'sealed' });
    await eventually(() => expect(node.seen).toHaveLength(3));
    expect(await chain.submit('old', { wait: 'sealed' })).toMatchObject({ index: 0, status: 'sealed' });
    for (const timeoutMs of [0, 20])
      expect(await chain.submit(`${timeoutMs}`, { wait: 'sealed', timeoutMs })).toMatchObject({
        status: 'sequenced',
      });
    node.history.seal();
    expect(await long).toMatchObject({ index: 1, status: 'sealed' });
  });

  it('of many callers gets through a proxy that takes only small requests', async () => {
    const { node, chain } = await setUp();
    node.intercept = ({ query, bodies }, response) =>
      !!query.wait && bodies.length > 20 && !!response.writeHead(413).end('<html>');
    const waits = chain.submitMany(bodiesFrom(0, 300), { wait: 'sealed' });
    await eventually(() => expect(node.seen).toHaveLength(2));
    node.history.seal();
    expect((await waits).map(({ status }) => status)).toEqual(Array(300).fill('sealed'));
    expect(node.seen.slice(1).flatMap(({ bodies }) => bodies).length).toBeLessThan(4 * 300);
  });

  it('fails for all its callers once the node has refused for too long', async () => {
    const { node, chain } = await setUp({ retryForMs: 0 });
    node.intercept = ({ query }, response) => !!query.wait && refuse(response, 'overloaded');
    const waits = [0, undefined].map((timeoutMs, i) => chain.submit(`${i}`, { wait: 'sealed', timeoutMs }));
    const refused = { reason: { code: 'overloaded' } };
    expect(await Promise.allSettled(waits)).toMatchObject([refused, refused]);
  });

  it('that is aborted does not end the others', async () => {
    const { node, chain } = await setUp();
    const abort = new AbortController();
    const [a, b] = [
      chain.submit('a', { wait: 'sealed', signal: abort.signal }),
      chain.submit('b', { wait: 'sealed' }),
    ];
    await eventually(() => expect(node.seen).toHaveLength(2));
    abort.abort('enough');
    await expect(a).rejects.toBe('enough');
    node.history.seal();
    expect(await b).toMatchObject({ status: 'sealed' });
  });
});
