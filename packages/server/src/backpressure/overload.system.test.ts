import { once } from 'node:events';
import { eventually } from '../../../../test/support/eventually';
import { dial, expectProblem, head, MAIN, NEVER_MS, startServedNode } from '../fixtures/served-node';
import { subscribe } from '../fixtures/subscriber';
import { Budget } from './budget';
import { CONCURRENT_READS, MAX_UNSENT_BYTES } from './limits';
import { ReadQueue } from './read-queue';

// The same deadlines, sooner.
jest.mock('./limits', () => ({
  ...jest.requireActual('./limits'),
  UPLOAD_GRACE_MS: 2000,
  LINGER_MS: 2000,
  HEADERS_TIMEOUT_MS: 2000,
  STALLED_ANSWER_MS: 2000,
  MAX_UNSENT_BYTES: 4 * 1024 * 1024,
  MAX_WAITING_TXS: 100,
  MAX_QUEUED_READS: 2,
}));

const MiB = 1024 * 1024;
const FRAMES = { 'content-type': 'application/octet-stream' };
const limits = { admittedBytes: MiB };
const large = (i: number) => String(i).padEnd(100_000);
const upload = (bytes: number, extra = {}) =>
  head(`POST ${MAIN}/txs/bulk`, { ...FRAMES, 'content-length': bytes, ...extra });

describe('bytes that are not yet durable', () => {
  it('are limited, and what is refused is not sequenced', async () => {
    const { post, storage, chain, untilUsed } = await startServedNode({ config: { limits } });
    storage.hold();
    const admitted = Array.from({ length: 10 }, (_, i) => post(`${MAIN}/txs`, large(i)));
    await untilUsed('admittedBytes', 10 * 100_256);
    expectProblem(await post(`${MAIN}/txs`, large(10)), 429, 'overloaded', 'limit of 1048576 bytes');
    expectProblem(
      await post(`${MAIN}/txs`, large(10), { 'transfer-encoding': 'chunked' }),
      429,
      'overloaded',
    );
    storage.release();
    expect((await Promise.all(admitted)).map(({ status }) => status)).toEqual(Array(10).fill(200));
    expect((await chain.info()).size).toBe(10);
    await untilUsed('admittedBytes', 0);
  });

  it('are shared, so that a busy chain leaves room for another', async () => {
    const { post, storage, untilUsed } = await startServedNode({
      config: { limits, chains: { main: {}, quiet: {} } },
    });
    storage.hold();
    const admitted = Array.from({ length: 5 }, (_, i) => post(`${MAIN}/txs`, large(i)));
    await untilUsed('admittedBytes', 5 * 100_256);
    expectProblem(await post(`${MAIN}/txs`, large(5)), 429, 'overloaded', 'its share');
    const quiet = post('/v1/chains/quiet/txs', large(0));
    await untilUsed('admittedBytes', 6 * 100_256);
    storage.release();
    expect((await quiet).json.index).toBe(0);
    await Promise.all(admitted);
  });

  it('stay counted when their caller hangs up, and are sequenced without a gap', async () => {
    const { url, post, storage, untilUsed, used } = await startServedNode();
    const halfway = dial(url, `${upload(1000)}some`);
    await untilUsed('admittedBytes', 1000);
    halfway.socket.destroy();
    await untilUsed('admittedBytes', 0);

    storage.hold();
    const whole = dial(url, `${head(`POST ${MAIN}/txs`, { 'content-length': 1 })}a`);
    await untilUsed('admittedBytes', 257);
    await once(whole.socket.destroy(), 'close');
    expect(await used('admittedBytes')).toBe(257);
    storage.release();
    expect((await post(`${MAIN}/txs`, 'b')).json.index).toBe(1);
    await untilUsed('admittedBytes', 0);
  });
});

describe('an upload', () => {
  it('holds its room before a byte is read, and loses it if it only trickles', async () => {
    const { url, post, untilUsed } = await startServedNode({ config: { limits } });
    const slow = dial(url, upload(MiB));
    const trickle = setInterval(() => slow.socket.write('x'), 100).unref();
    await untilUsed('admittedBytes', MiB);
    await slow.read(/429.*too slow/s);
    expect((await post(`${MAIN}/txs`, 'a')).status).toBe(200);
    await eventually(() => expect(slow.socket.destroyed).toBe(true));
    clearInterval(trickle);
  });

  it('is refused on its headers alone, and is not told to continue', async () => {
    const { url } = await startServedNode();
    const answer = await dial(url, upload(100_000 * MiB, { expect: '100-continue' })).read('too_large');
    expect(answer).toMatch(/^HTTP\/1.1 413/);
  });

  it('can be written to its end before its refusal is read', async () => {
    const { url } = await startServedNode();
    const { socket, read } = dial(url, upload(20 * MiB, { connection: 'close' }));
    expect(await new Promise((resolve) => socket.write(Buffer.alloc(20 * MiB), resolve))).toBeFalsy();
    await read('too_large');
  });

  it('that never finishes its headers is told so', async () => {
    const { url } = await startServedNode();
    await dial(url, `POST ${MAIN}/txs HTTP/1.1\r\nhost: loc`).read('headers did not arrive');
  });
});

it('limits waiting requests before sequencing, and frees the slot of one that hangs up', async () => {
  const config = { limits: { waitingRequests: 2 }, chains: { main: { batch: { maxDelayMs: NEVER_MS } } } };
  const { url, post, bulk, chain, untilUsed } = await startServedNode({ config });
  const { id } = await chain.submit('a');
  const waiter = head(`GET ${MAIN}/txs/${id}?wait=batched&timeoutMs=${NEVER_MS}`);
  const first = dial(
    url,
    `${head(`POST ${MAIN}/txs?wait=batched&timeoutMs=${NEVER_MS}`, { 'content-length': 1 })}a`,
  );
  await untilUsed('waitingTxs', 1);
  expectProblem(
    await bulk(Array(100).fill('b'), '?wait=batched'),
    429,
    'overloaded',
    'transactions in waiting',
  );
  first.socket.write(waiter); // Pipelined: its response has no socket yet.
  await untilUsed('waitingRequests', 2);
  expectProblem(await post(`${MAIN}/txs?wait=batched`, 'b'), 429, 'overloaded', '2 waiting requests');
  expect((await post(`${MAIN}/txs`, 'c')).json.index).toBe(1);
  first.socket.destroy();
  await untilUsed('waitingRequests', 0);
  await untilUsed('waitingTxs', 0);
});

it('limits streams, and frees the slot of one that hangs up', async () => {
  const { url, get, untilUsed } = await startServedNode({ config: { limits: { streams: 3 } } });
  const open = await Promise.all(
    ['txs', 'blocks', 'heads'].map((kind) => subscribe(`${url}${MAIN}/stream/${kind}`)),
  );
  expectProblem(await get(`${MAIN}/stream/txs`), 429, 'overloaded', '3 open streams');
  for (const each of open) each.hangUp();
  await untilUsed('streams', 0);
});

describe('large reads', () => {
  it('are refused while answers lie unread, until those are dropped', async () => {
    const { url, get, post, chain, used, untilUsed } = await startServedNode();
    await chain.submitMany(Array.from({ length: 50 }, (_, i) => large(i)));
    // Twice, so that the kernel's buffers cannot take it all.
    dial(url, head(`GET ${MAIN}/txs`).repeat(2));
    await eventually(async () => expect(await used('unsentBytes')).toBeGreaterThan(MAX_UNSENT_BYTES));
    expectProblem(await get(`${MAIN}/txs`), 429, 'overloaded', 'yet to read');
    expect((await post(`${MAIN}/txs`, 'a')).status).toBe(200);
    await untilUsed('unsentBytes', 0);
    expect((await get(`${MAIN}/txs`)).json.next).toBe(42);
  });

  it('give up their room if they wait behind a stream on the same connection', async () => {
    const { url, chain, used, untilUsed } = await startServedNode();
    await chain.submit(large(0));
    dial(url, head(`GET ${MAIN}/stream/heads`) + head(`GET ${MAIN}/txs`));
    await eventually(async () => expect(await used('unsentBytes')).toBeGreaterThan(0));
    await untilUsed('unsentBytes', 0);
  });

  it('run a few at a time, behind a queue of bounded length', async () => {
    const { get, chain } = await startServedNode();
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    const reads = jest.spyOn(chain, 'txs').mockImplementation(() => held.then(() => ({ txs: [], next: 0 })));
    const answers = Array.from({ length: CONCURRENT_READS + 3 }, () => get(`${MAIN}/txs`));
    expectProblem(await Promise.race(answers), 429, 'overloaded', 'queued reads');
    expect(reads).toHaveBeenCalledTimes(CONCURRENT_READS);
    release();
    expect((await Promise.all(answers)).filter(({ status }) => status === 200)).toHaveLength(
      CONCURRENT_READS + 2,
    );
  });

  it.each([
    ['pages', `GET ${MAIN}/txs`, 'queuedReads', 1],
    ['bulk waits', `POST ${MAIN}/txs/bulk?wait=sequenced`, 'waitingRequests', 10],
    ['streams', `GET ${MAIN}/stream/blocks?from=0`, 'streams', 10],
  ])(
    'of a quiet chain are answered, however many %s a busy one asks for',
    async (_, line, resource, share) => {
      const config = { limits: { streams: 20, waitingRequests: 20 }, chains: { main: {}, quiet: {} } };
      const { url, get, chain, untilUsed } = await startServedNode({ config });
      let release = () => {};
      const held = new Promise<void>((resolve) => (release = resolve));
      const reads = jest
        .spyOn(chain, 'txs')
        .mockImplementation(() => held.then(() => ({ txs: [], next: 0 })));
      for (let i = 0; i < CONCURRENT_READS; i++) dial(url, head(`GET ${MAIN}/txs`));
      await eventually(() => expect(reads).toHaveBeenCalledTimes(CONCURRENT_READS));

      const body = line.startsWith('POST') ? '{"txs":["a","b"]}' : '';
      const ask = () =>
        dial(url, head(line, { 'content-type': 'application/json', 'content-length': body.length }) + body);
      for (let i = 0; i < share; i++) ask();
      await untilUsed(resource, share);
      await ask().read(/429.*its share/s);
      expect((await get('/v1/chains/quiet/txs')).status).toBe(200);
      release();
    },
  );

  it('let chains take turns', async () => {
    const queue = new ReadQueue(CONCURRENT_READS);
    let order = '';
    await Promise.all([...'aaaaaaaabb'].map((chain) => queue.run(chain, async () => (order += chain))));
    expect(order).toBe('aaaababaaa');
  });
});

it('admits a request above the whole limit when it is alone', () => {
  const budget = new Budget(10, 'bytes', true);
  const hold = budget.take('a', 11);
  expect(() => budget.take('b', 1)).toThrow('limit of 10 bytes');
  hold.release();
  hold.release();
  expect(budget.used).toBe(0);
});
