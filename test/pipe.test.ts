import { request } from 'node:http';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { startNode } from 'pawl';
import { connect, txId } from 'pawl/client';
import { decodePlacement, FrameSplitter, resultsOf, toFrames } from '@pawl/protocol';
import { FakeNode } from '../packages/client/src/fixtures/fake-node';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';

async function start(data = scratchDirectory(), port = 0) {
  const node = await startNode({ data, http: { port }, logLevel: 'silent' });
  onTestEnd(() => node.close());
  const metrics = async () => (await fetch(`${node.url}/metrics`)).text();
  const used = async (resource) =>
    Number(new RegExp(`pawl_capacity_used{resource="${resource}"} (\\d+)`).exec(await metrics())[1]);
  return { node, data, used, pipes: () => used('pipes') };
}

/** A client that has submitted steadily enough to open its pipe. */
async function piped(node, pipes, options = {}) {
  const chain = connect({ url: node.url, ...options });
  let next = 0;
  async function submit() {
    const body = `tx ${next}`;
    expect(await chain.submit(body)).toEqual({ index: next++, id: txId(body), duplicate: false });
  }
  await eventually(async () => {
    for (let i = 0; i < 40; i++) await submit();
    expect(await pipes()).toBe(1);
  });
  return { chain, submit };
}

test('a proxy is asked not to compress the answers of a pipe, which would hold them back', async () => {
  const { node } = await start();
  const headers = { 'content-type': 'application/octet-stream' };
  const pipe = request(`${node.url}/v1/chains/main/txs/pipe`, { method: 'POST', headers });
  onTestEnd(() => pipe.destroy());
  pipe.flushHeaders();
  const [answer] = await once(pipe, 'response');
  expect([answer.statusCode, answer.headers['cache-control']]).toEqual([200, 'no-store, no-transform']);
  pipe.end();
  await answer.toArray();
});

test('frames are found however their bytes are cut up', () => {
  const property = fc.property(
    fc.array(fc.uint8Array({ maxLength: 20 })),
    fc.integer({ min: 1, max: 30 }),
    (bodies, step) => {
      const [{ bytes }, splitter, found] = [toFrames(bodies), new FrameSplitter(20), []];
      for (let at = 0; at < bytes.length; at += step)
        found.push(...splitter.push(bytes.subarray(at, at + step)));
      expect(found).toEqual(bodies);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('a steady client opens a pipe, gets the same answers down it, and lets it go when idle', async () => {
  const { node, pipes } = await start();
  const { chain, submit } = await piped(node, pipes);
  await submit();
  expect(await chain.submitMany(['tx 0', ''])).toMatchObject([
    { index: 0, duplicate: true },
    { error: { code: 'invalid' } },
  ]);
  await eventually(async () => expect(await pipes()).toBe(0));
});

test('a refusal ends the pipe, and reaches the caller with its code', async () => {
  const { node, pipes } = await start();
  const { submit } = await piped(node, pipes, { retryForMs: 0 });
  await node.chain().pause();
  await expect(submit()).rejects.toMatchObject({ code: 'paused' });
  await node.chain().resume();
  await submit();
});

test('a node that stops ends its pipes, and the client goes on with the next one', async () => {
  const { node, pipes, data } = await start();
  const { submit } = await piped(node, pipes);
  await node.close();
  await start(data, Number(new URL(node.url).port));
  await submit();
});

test('after answers from a pipe, which name no offset, another node is asked for the latest', async () => {
  const [{ node, pipes }, other] = [await start(), await FakeNode.start()];
  const { chain, submit } = await piped(node, pipes, { url: [node.url, other.url] });
  await submit();
  await node.close();
  await chain.info();
  expect(other.seen.map(({ query }) => query.minOffset)).toEqual(['latest']);
});

function rawPipe(node) {
  const outgoing = request(`${node.url}/v1/chains/main/txs/pipe`, { method: 'POST' });
  onTestEnd(() => void outgoing.destroy());
  return outgoing.on('error', () => undefined);
}

const frameOf = (bodies) => toFrames([toFrames(bodies.map((body) => Buffer.from(body))).bytes]).bytes;
const numbered = (count, label) => Array.from({ length: count }, (_, i) => `${label} ${i}`.padEnd(100));

test('large requests that are sent without waiting are all answered, in order', async () => {
  const { node } = await start();
  const outgoing = rawPipe(node);
  outgoing.end(Buffer.concat(['a', 'b', 'c'].map((label) => frameOf(numbered(1500, label)))));
  const [response] = await once(outgoing, 'response');
  const answers = new FrameSplitter(100_000).push(Buffer.concat(await response.toArray()));
  const ids = answers.flatMap((answer) => resultsOf(decodePlacement(answer)).map(({ id }) => id));
  expect(ids).toEqual(['a', 'b', 'c'].flatMap((label) => numbered(1500, label).map((body) => txId(body))));
});

test('a request holds its room while it arrives, and gives it back when its pipe goes', async () => {
  const { node, used } = await start();
  const outgoing = rawPipe(node);
  const frame = frameOf(numbered(5000, 'a'));
  outgoing.write(frame.subarray(0, 1000));
  await eventually(async () => expect(await used('admittedBytes')).toBe(frame.length - 4));
  outgoing.destroy();
  await eventually(async () => expect(await used('admittedBytes')).toBe(0));
});

test('a pipe whose answers are not read takes no more requests', async () => {
  const { node } = await start();
  const outgoing = rawPipe(node);
  // Tiny bodies, so that the answers soon fill the buffers of both sockets.
  const [requests, txs] = [60, 10_000];
  for (let n = 0; n < requests; n++) outgoing.write(frameOf(Array.from({ length: txs }, () => 'x')));
  outgoing.end(frameOf(['last']));
  const [response] = await once(outgoing, 'response');
  await sleep(1500);
  const answers = new FrameSplitter(1_000_000).push(Buffer.concat(await response.toArray()));
  expect(answers.length).toBeLessThan(requests);
  expect((await node.chain().info()).size).toBe(1);
});

test.each([
  ['a badly framed request', toFrames([Uint8Array.of(0, 0, 0, 9, 1)]).bytes],
  ['a request above the limit', Uint8Array.of(0, 16, 0, 1)],
])('%s ends a pipe and changes nothing, after those before it are answered', async (_, bad) => {
  const { node } = await start();
  const outgoing = rawPipe(node);
  outgoing.write(frameOf(['good']));
  outgoing.write(bad);
  const [response] = await once(outgoing, 'response');
  const answers = new FrameSplitter(1000).push(Buffer.concat(await response.toArray()));
  expect(answers.map((answer) => resultsOf(decodePlacement(answer)))).toMatchObject([[{ index: 0 }]]);
  expect((await node.chain().info()).size).toBe(1);
});
