import { startAppNode } from '../../../../test/support/app-node';
import { eventually } from '../../../../test/support/eventually';
import { dial, expectProblem, head, listenFor, MAIN } from '../fixtures/served-node';
import { CONCURRENT_RECEIPT_READS, MAX_RECEIPT_BYTES_AT_ONCE, MAX_UNSENT_BYTES } from './limits';

jest.mock('./limits', () => ({ ...jest.requireActual('./limits'), MAX_UNSENT_BYTES: 12 * 1024 * 1024 }));

const OUTPUT_BYTES = 500_000;
const loud = { name: 'loud', version: '1', execute: (tx) => tx.text().padEnd(OUTPUT_BYTES, '.') };

describe('a bulk wait with more receipts than the node holds at once', () => {
  it('gets them all, in order, with the status that it would have had', async () => {
    const { bulk, chain, untilUsed } = await listenFor(await startAppNode(loud));
    const txs = [...Array.from({ length: 20 }, (_, i) => `é ${i}`), '', 'é 3'];
    const answer = await bulk(txs, '?wait=executed');
    expect([answer.status, answer.headers['transfer-encoding']]).toEqual([200, 'chunked']);
    expect(answer.headers['content-type']).toMatch('application/json');
    const told = answer.json.results.map(({ error, receipt }) => error?.code ?? receipt.output.split('.')[0]);
    expect(told).toEqual(txs.map((tx) => tx || 'invalid'));
    expect(answer.json.results.at(-1)).toMatchObject({ index: 3, duplicate: true });
    expect((await bulk(txs, '?wait=sealed&timeoutMs=0')).status).toBe(202);
    expect(chain.progress().sequenced).toBe(20);
    await untilUsed('unsentBytes', 0);
  });

  it('holds one piece of five gigabytes for a client that does not read, and none once it has gone', async () => {
    const { url, used, untilUsed } = await listenFor(await startAppNode(loud));
    const body = JSON.stringify({ txs: Array(10_000).fill('a') });
    const headers = { 'content-type': 'application/json', 'content-length': body.length };
    const { socket } = dial(url, head(`POST ${MAIN}/txs/bulk?wait=executed`, headers) + body);
    await eventually(async () => expect(await used('unsentBytes')).toBeGreaterThan(0));
    expect(await used('unsentBytes')).toBeLessThan(MAX_RECEIPT_BYTES_AT_ONCE + OUTPUT_BYTES);
    socket.destroy();
    await untilUsed('unsentBytes', 0);
    await untilUsed('waitingRequests', 0);
  });
});

describe('while too many answers lie unread', () => {
  async function clogged() {
    const app = { ...loud, execute: (tx) => (tx.text() === 'small' ? null : loud.execute(tx)) };
    const served = await listenFor(await startAppNode(app));
    const main = served.chain;
    const [large, small] = await main.submitMany(['large', 'small'], { wait: 'executed' });
    // Behind a stream, no answer can leave for the kernel's buffers.
    const { socket } = dial(
      served.url,
      head(`GET ${MAIN}/stream/heads`) + head(`GET ${MAIN}/txs/${large.id}`).repeat(60),
    );
    await eventually(async () => expect(await served.used('unsentBytes')).toBeGreaterThan(0));
    await served.untilUsed('queuedReads', 0);
    return { ...served, main, large, small, socket };
  }

  it('a large receipt is refused, and a small one is not', async () => {
    const { get, used, large, small } = await clogged();
    expect(await used('unsentBytes')).toBeLessThan(
      MAX_UNSENT_BYTES + CONCURRENT_RECEIPT_READS * OUTPUT_BYTES,
    );
    for (const query of ['', '?wait=executed'])
      expectProblem(await get(`${MAIN}/txs/${large.id}${query}`), 429, 'overloaded', 'yet to read');
    expect((await get(`${MAIN}/txs/${small.id}`)).json).toMatchObject({
      index: 1,
      receipt: { output: null },
    });
  });

  it('a submit with a large receipt is sequenced, and answered once there is room', async () => {
    const { post, main, socket, used } = await clogged();
    const reads = jest.spyOn(main, 'withStates');
    const answer = post(`${MAIN}/txs?wait=executed`, 'late');
    await eventually(() => expect(reads).toHaveBeenCalled());
    expect((await post(`${MAIN}/txs?wait=executed`, 'small')).status).toBe(200);
    expect(await used('waitingRequests')).toBe(1);
    socket.destroy();
    expect((await answer).json).toMatchObject({
      index: 2,
      receipt: { output: 'late'.padEnd(OUTPUT_BYTES, '.') },
    });
  });
});

it("leaves room for another chain's reads, however many bulk answers lie unread", async () => {
  const { url, get, node, used } = await listenFor(
    await startAppNode(loud, { config: { chains: { quiet: {} } } }),
  );
  await node.chain('main').submit('a', { wait: 'executed' });
  const body = JSON.stringify({ txs: ['a', 'a'] });
  const headers = { 'content-type': 'application/json', 'content-length': body.length };
  const waiter = head(`POST ${MAIN}/txs/bulk?wait=executed`, headers) + body;
  const reads = jest.spyOn(node.chain('main'), 'withStates');
  const { socket } = dial(url, head(`GET ${MAIN}/stream/heads`) + waiter.repeat(20));
  await eventually(() => expect(reads.mock.calls.length).toBeGreaterThanOrEqual(20));
  expect((await get('/v1/chains/quiet/txs')).status).toBe(200);
  expect(await used('unsentBytes')).toBeLessThan(MAX_UNSENT_BYTES);
  socket.destroy();
});
