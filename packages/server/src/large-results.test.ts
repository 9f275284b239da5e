import { startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';
import { dial, head, listenFor, MAIN } from './fixtures/served-node';
import { MAX_RECEIPT_BYTES_AT_ONCE } from './limits';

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
