import assert from 'node:assert';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { toBase64, toFrames } from '@pawl/protocol';
import { startAppNode } from '../../../../test/support/app-node';
import { eventually } from '../../../../test/support/eventually';
import { TEST_SIGNER } from '../../../../test/support/node';
import { STREAM_CHUNK_BYTES } from '../backpressure/limits';
import { expectProblem, listenFor, MAIN, NEVER_MS, startServedNode } from '../fixtures/served-node';
import { subscribe } from '../fixtures/subscriber';

jest.mock('../backpressure/limits', () => ({
  ...jest.requireActual('../backpressure/limits'),
  KEEP_ALIVE_MS: 200,
}));

const TXS = `${MAIN}/stream/txs`;
const config = { chains: { main: { batch: { maxTxs: 3, maxDelayMs: NEVER_MS } } } };
const range = (length: number, from = 0) => Array.from({ length }, (_, i) => from + i);

/** Seven transactions: two batches of three, and one in no batch yet. */
async function startWithHistory() {
  const served = await startServedNode({ config });
  await served.chain.submitMany(range(7).map(String));
  await served.chain.until(() => served.chain.progress().batched === 6);
  return served;
}

/** The most that any connection has waiting in the server's memory. */
function watchBuffers({ listener }: Awaited<ReturnType<typeof listenFor>>) {
  const sockets: Socket[] = [];
  listener.server.on('connection', (socket) => sockets.push(socket));
  return {
    stalled: () => sockets.filter((socket) => socket.writableNeedDrain).length,
    most: () => Math.max(...sockets.map((socket) => socket.writableLength)),
  };
}

describe('the stream of transactions', () => {
  it('runs from history into live, with each batch right after its last transaction', async () => {
    const { url, chain } = await startWithHistory();
    const { untilStory, events, txs } = await subscribe(`${url}${TXS}?from=0`);
    await untilStory('b0 0 1 2 b1 3 4 5 b2 6');
    await chain.submitMany(['7', '8']);
    await untilStory('b0 0 1 2 b1 3 4 5 b2 6 7 8 b3');
    expect(txs()).toEqual((await chain.txs()).txs);
    expect(events.filter(({ event }) => event === 'txs').map(({ id }) => id)).toEqual(['3', '6', '7', '9']);
    expect(events.at(-1)?.data).toEqual(await chain.batch(3));
  });

  it('sends only bodies after the first transaction, if asked to pack them', async () => {
    const { url, chain } = await startWithHistory();
    const { events } = await subscribe(`${url}${TXS}?from=1&packed=true`);
    const packed = (start, ...bodies) => ({
      start,
      frames: toBase64(toFrames(bodies.map((body) => Buffer.from(body))).bytes),
    });
    await eventually(() => expect(events).toHaveLength(6));
    expect(events.map(({ event, id, data }) => [event, id, event === 'batch' ? data.number : data])).toEqual([
      ['txs', '2', (await chain.txs({ from: 1, limit: 1 })).txs],
      ['packed', '3', packed(2, '2')],
      ['batch', undefined, 1],
      ['packed', '6', packed(3, '3', '4', '5')],
      ['batch', undefined, 2],
      ['packed', '7', packed(6, '6')],
    ]);
  });

  it('resumes from Last-Event-ID before from, and sends again a batch that ends exactly there', async () => {
    const { url } = await startWithHistory();
    const stories = { 2: '2 b1 3 4 5 b2 6', 3: 'b1 3 4 5 b2 6', 4: '4 5 b2 6', 6: 'b2 6' };
    for (const [id, story] of Object.entries(stories)) {
      await (await subscribe(`${url}${TXS}?from=0`, { 'last-event-id': id })).untilStory(story);
      await (await subscribe(`${url}${TXS}?from=${id}`)).untilStory(story);
    }
  });

  it('starts now without from, and says where that is', async () => {
    const { url, chain } = await startWithHistory();
    const { untilStory, start } = await subscribe(url + TXS);
    await chain.flush();
    await chain.submit('7');
    await untilStory('b3 7');
    expect(start()).toMatch(/^id: 7\n\n/);
  });

  it('makes a subscriber beyond the head wait for its index, with keep-alive comments', async () => {
    const { url, chain } = await startWithHistory();
    const { untilStory, start } = await subscribe(`${url}${TXS}?from=11`);
    await chain.submitMany(['7', '8', '9']);
    await eventually(() => expect(start()).toMatch(/^(: keep-alive\n\n){2,}$/));
    await chain.submitMany(['10', '11']);
    await untilStory('11 b4');
  });

  it('refuses a bad position', async () => {
    const { get } = await startServedNode();
    expectProblem(await get(`${TXS}?from=-1`), 400, 'invalid', 'from');
    expectProblem(await get(TXS, { 'last-event-id': 'x' }), 400, 'invalid', 'Last-Event-ID');
  });

  it('has no gap or repeat for subscribers that join while writers run', async () => {
    const { url, chain } = await startServedNode({ config: { chains: { main: { batch: { maxTxs: 50 } } } } });
    const writers = range(4).map(async (writer) => {
      for (const round of range(40)) await chain.submitMany(range(7).map((i) => `${writer} ${round} ${i}`));
    });
    const subscribers = [];
    for (const from of range(8).map((i) => i * 101))
      subscribers.push({ from, ...(await subscribe(`${url}${TXS}?from=${from}`)) });
    await Promise.all(writers);
    await chain.flush();
    const { batches } = await chain.batches();
    for (const { from, txs, events } of subscribers) {
      const sent = () => events.filter(({ event }) => event === 'batch').map(({ data }) => data);
      await eventually(() => expect(sent()).toEqual(batches.filter(({ end }) => end >= from)));
      expect(txs().map(({ index }) => index)).toEqual(range(1120 - from, from));
      let next = from;
      for (const { event, id, data } of events) {
        if (event === 'txs') next = Number(id);
        else expect(data.end).toBe(next);
      }
    }
  });

  it('does not pass the end of a batch that is yet to be signed, which a resume would skip', async () => {
    let broken = false;
    const signer = {
      publicKey: TEST_SIGNER.publicKey,
      sign: (message: Uint8Array) => (broken ? assert.fail('no signatures') : TEST_SIGNER.sign(message)),
    };
    const { url, chain } = await startServedNode({ config, signer });
    const { untilStory } = await subscribe(`${url}${TXS}?from=0`);
    broken = true;
    await chain.submitMany(range(5).map(String));
    await untilStory('b0 0 1 2');
    broken = false;
    await untilStory('b0 0 1 2 b1 3 4');
  });

  it('sends each batch right after its last transaction, when batches are cut by time under load', async () => {
    const { url, chain } = await startServedNode({
      config: { chains: { main: { batch: { maxDelayMs: 1 } } } },
    });
    const { events } = await subscribe(`${url}${TXS}?from=0`);
    await Promise.all(
      range(8).map(async (writer) => {
        for (const round of range(60)) await sleep(writer % 3).then(() => chain.submit(`${writer} ${round}`));
      }),
    );
    await eventually(() => expect(events.at(-1)?.data.end).toBe(480));
    let next = 0;
    for (const { event, id, data } of events) {
      if (event === 'txs') next = Number(id);
      else expect(data.end).toBe(next);
    }
  });

  it('reads and encodes a live transaction once for all subscribers', async () => {
    const { url, chain } = await startServedNode({ config });
    const subscribers = await Promise.all(range(20).map(() => subscribe(url + TXS)));
    const reads = jest.spyOn(chain, 'txs');
    await chain.submit('a');
    for (const { untilStory } of subscribers) await untilStory('0');
    expect(reads).toHaveBeenCalledTimes(1);
  });

  it('holds little for a subscriber that does not read, and sends it all when it does', async () => {
    const served = await startServedNode();
    const { url, chain } = served;
    const buffers = watchBuffers(served);
    const slow = await subscribe(`${url}${TXS}?from=0`, {}, true);
    const quick = await subscribe(`${url}${TXS}?from=0`);
    for (const round of range(4))
      await chain.submitMany(range(500, round * 500).map((i) => String(i).padEnd(10_000)));
    await eventually(() => expect([quick.txs().length, buffers.stalled()]).toEqual([2000, 1]));
    expect(buffers.most()).toBeLessThan(3 * STREAM_CHUNK_BYTES);
    slow.response.resume();
    await eventually(() => expect(slow.txs()).toHaveLength(2000));
    expect(slow.txs().map(({ index }) => index)).toEqual(range(2000));
  });
});

describe('the stream of blocks', () => {
  const app = {
    name: 'echo',
    version: '1',
    execute: (tx: { text(): string }, ctx: { set(key: string, value: unknown): void }) => (
      ctx.set('last', 1),
      tx.text()
    ),
  };

  it('runs from history into live, with receipts and diffs for those who ask', async () => {
    const { url, chain } = await listenFor(await startAppNode(app, { block: { maxTxs: 1 } }));
    await chain.submit('é', { wait: 'sealed' });
    const path = `${url}${MAIN}/stream/blocks`;
    const plain = await subscribe(`${path}?from=0`);
    const full = await subscribe(`${path}?from=0&receipts=true&diff=true`, { 'last-event-id': '1' });
    const now = await subscribe(path);
    await chain.submit('b', { wait: 'sealed' });
    const event = async (number: number, contents = {}) => ({
      event: 'block',
      id: String(number + 1),
      data: await chain.block(number, contents),
    });
    const contents = { receipts: true, diff: true };
    await eventually(async () => {
      expect(plain.events).toEqual([await event(0), await event(1), await event(2)]);
      expect(full.events).toEqual([await event(1, contents), await event(2, contents)]);
      expect(now.events).toEqual([await event(2)]);
    });
  });

  it('holds only a slice of a large block for a subscriber that does not read', async () => {
    const served = await listenFor(await startAppNode(app, { block: { maxBytes: 64_000_000 } }));
    const buffers = watchBuffers(served);
    await served.chain.submitMany(range(150).map((i) => String(i).padEnd(100_000)));
    await served.chain.flush();
    const slow = await subscribe(`${served.url}${MAIN}/stream/blocks?from=1&receipts=true`, {}, true);
    await eventually(() => expect(buffers.stalled()).toBe(1));
    expect(buffers.most()).toBeLessThan(3 * STREAM_CHUNK_BYTES);
    slow.response.resume();
    await eventually(() => expect(slow.events.flatMap(({ data }) => data.receipts).length).toBe(150));
  });
});

it('streams the heads now, and again only when they move', async () => {
  const { url, chain } = await startServedNode({
    config: { chains: { main: { settlement: { kind: 'manual' } } } },
  });
  const { events } = await subscribe(`${url}${MAIN}/stream/heads`);
  await eventually(() =>
    expect(events.at(-1)).toMatchObject({ event: 'heads', data: { localUnsafe: { number: 0 } } }),
  );
  await chain.submit('a');
  await chain.flush();
  await chain.settle({ safe: 1 });
  await eventually(() => expect(events.at(-1)?.data.crossSafe.number).toBe(1));
  expect(new Set(events.map(({ data }) => JSON.stringify(data))).size).toBe(events.length);
});
