import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callsTo, dial, expectProblem, head, MAIN } from '../packages/server/src/fixtures/served-node';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { startServer, type Server } from './support/process';

const MiB = 1024 * 1024;
const [HEAP_MIB, MAX_RESIDENT_MIB] = [192, 700];
const JSON_TYPE = { 'content-type': 'application/json' };
const APP = `export default { name: 'loud', version: '1', execute: (tx) => tx.index ? null : '.'.repeat(1e6) };`;

const times = <T>(count: number, make: (i: number) => T) => Array.from({ length: count }, (_, i) => make(i));

function peakMiB({ child }: Server) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
}

test('under a cap on memory, a node serves on through deep JSON, slow uploads and clients that never read', async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'app.js'), APP);
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main: { app: 'app.js' }, quiet: {} } }));
  const server = await startServer({
    cwd,
    nodeArgs: [`--max-old-space-size=${HEAP_MIB}`],
    tunedAsShipped: true,
  });
  const { url, get, post, bulk, used, untilUsed } = callsTo(server.url);
  const { id } = (await post(`${MAIN}/txs?wait=executed`, 'a')).json;
  expect((await bulk(times(60, (i) => String(i).padEnd(100_000)))).status).toBe(200);

  const slow = times(100, () =>
    dial(url, head(`POST ${MAIN}/txs/bulk`, { ...JSON_TYPE, 'content-length': 10 * MiB })),
  );
  const refusals = slow.map(({ socket }) => once(socket, 'data'));
  const trickle = setInterval(() => slow.forEach(({ socket }) => socket.write(' ')), 200);
  onTestEnd(() => clearInterval(trickle));
  await untilUsed('admittedBytes', 30 * MiB);
  const subscribers = times(50, () => dial(url, head(`GET ${MAIN}/stream/txs?from=0`)));
  await untilUsed('streams', 50);
  // Parsed, this alone would overflow the heap.
  const deep = '['.repeat(7 * MiB) + ']'.repeat(7 * MiB);
  expectProblem(await post('/v1/chains/quiet/txs/bulk', deep, JSON_TYPE), 400, 'invalid', 'nested');
  const unread = [
    head(`GET ${MAIN}/txs/${id}`).repeat(70),
    `${head(`POST ${MAIN}/txs?wait=executed`, { 'content-length': 1 })}a`.repeat(70),
    head(`GET ${MAIN}/txs`).repeat(300),
  ].map((requests) => dial(url, requests));
  await eventually(async () => expect(await used('unsentBytes')).toBeGreaterThan(30 * MiB));
  await untilUsed('queuedReads', 0);
  expect(await used('unsentBytes')).toBeLessThan(64 * MiB);

  for (const chain of [MAIN, '/v1/chains/quiet'])
    expect((await post(`${chain}/txs?wait=batched`, 'still here')).status).toBe(200);
  expect((await get('/v1/chains/quiet/txs')).json.next).toBe(1);
  for (const [bytes] of await Promise.all(refusals)) expect(String(bytes)).toMatch(/^HTTP\/1.1 429/);

  for (const { socket } of [...slow, ...subscribers, ...unread]) socket.destroy();
  for (const resource of ['admittedBytes', 'streams', 'unsentBytes', 'waitingRequests'])
    await untilUsed(resource, 0);
  expect((await get(`${MAIN}/txs/${id}`)).json.receipt.output).toHaveLength(1e6);
  expect(peakMiB(server)).toBeLessThan(MAX_RESIDENT_MIB);
  expect(await server.kill('SIGTERM')).toMatchObject({
    code: 0,
    stderr: expect.not.stringMatching(/"level":"(warn|error)"/),
  });
});

test('under a cap on memory, a node holds all the streams and waits that it may, and takes the largest request', async () => {
  const cwd = scratchDirectory();
  writeFileSync(
    join(cwd, 'pawl.yaml'),
    JSON.stringify({ chains: { main: { settlement: { kind: 'manual' } } } }),
  );
  const server = await startServer({
    cwd,
    nodeArgs: [`--max-old-space-size=${HEAP_MIB}`],
    tunedAsShipped: true,
  });
  const { url, get, post, bulk, untilUsed } = callsTo(server.url);
  const { id } = (await post(`${MAIN}/txs`, 'a')).json;
  const wait = `${MAIN}/txs/${id}?wait=finalized&timeoutMs=600000`;

  times(1000, () => dial(url, head(`GET ${MAIN}/stream/txs?from=0`)));
  await untilUsed('streams', 1000);
  expectProblem(await get(`${MAIN}/stream/txs`), 429, 'overloaded', '1000 open streams');
  times(200, () => dial(url, head(`GET ${wait}`).repeat(50)));
  await untilUsed('waitingRequests', 10_000);
  expectProblem(await get(wait), 429, 'overloaded', '10000 waiting requests');

  const largest = times(10_000, (i) => String(i).padEnd(1670));
  expect((await bulk(largest)).json.results).toHaveLength(10_000);
  expectProblem(await bulk([...largest, 'one more']), 413, 'too_large');
  expectProblem(await bulk(largest.map((body) => body.padEnd(1680))), 413, 'too_large');
  expect(peakMiB(server)).toBeLessThan(MAX_RESIDENT_MIB);
  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
});
