import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { startNode } from 'pawl';
import { PIPE_TYPE, PLACEMENT_TYPE, toFrames } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { startServer } from './support/process';

const FLOODERS = 16;
const CONFIG = { chains: { main: {}, quiet: {} }, limits: { admittedBytes: 256 * 1024 * 1024 } };
const digits = Array.from({ length: 10_000 }, (_, i) => String(i % 10));
const framesOf = (bodies) => toFrames(bodies.map((body) => Buffer.from(body))).bytes;
const FRAMES = { 'content-type': 'application/octet-stream', accept: PLACEMENT_TYPE };
const JSON_BODY = { 'content-type': 'application/json' };

const FLOODS = {
  'one-byte bodies': ['bulk', FRAMES, framesOf(digits)],
  duplicates: ['bulk', FRAMES, framesOf(digits.map((_, i) => Uint8Array.of(i >> 8, i)))],
  'refused bodies': ['bulk', FRAMES, framesOf(digits.map(() => ''))],
  JSON: ['bulk', JSON_BODY, JSON.stringify({ txs: digits })],
  'a wait': ['bulk?wait=sequenced', FRAMES, framesOf(digits)],
  pipes: ['pipe', { 'content-type': PIPE_TYPE }, framesOf([framesOf(digits)])],
  'gzipped NDJSON': [
    'bulk',
    { 'content-type': 'application/x-ndjson', 'content-encoding': 'gzip' },
    gzipSync(digits.join('\n')),
  ],
};

it('answers a quiet chain ahead of a flood that reached another chain first', async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify(CONFIG));
  const { url, child } = await startServer({ cwd, tunedAsShipped: true });

  const answeredBeforeQuiet = {};
  for (const [name, [route, headers, body]] of Object.entries(FLOODS)) {
    const agent = new Agent({ keepAlive: true });
    onTestEnd(() => agent.destroy());
    const order = [];
    function post(chain, route, headers, body) {
      const outgoing = request(`${url}/v1/chains/${chain}/${route}`, { method: 'POST', agent, headers });
      const answered = once(outgoing.end(body), 'response').then(async ([response]) => {
        await once(response, 'data');
        order.push(chain);
        if (!response.readableEnded) await once(response, 'end');
        return response.statusCode;
      });
      return { sent: once(outgoing, 'finish'), answered };
    }
    // This opens the connections. It also makes the quiet body a duplicate, so the disk has no say in the order.
    await Promise.all(Array.from({ length: FLOODERS + 1 }, () => post('quiet', 'txs', {}, 'hello').answered));
    const alone = await fetch(`${url}/v1/chains/main/txs/${route}`, { method: 'POST', headers, body });
    await alone.arrayBuffer();
    order.length = 0;

    // The node finds all the requests waiting when it wakes, with the quiet one last.
    child.kill('SIGSTOP');
    const calls = Array.from({ length: FLOODERS }, () => post('main', `txs/${route}`, headers, body));
    await Promise.all(calls.map(({ sent }) => sent));
    calls.push(post('quiet', 'txs', {}, 'hello'));
    await calls.at(-1).sent;
    child.kill('SIGCONT');
    const statuses = await Promise.all(calls.map(({ answered }) => answered));
    answeredBeforeQuiet[name] = statuses.every((status) => status === 200)
      ? order.indexOf('quiet')
      : statuses;
  }
  expect(answeredBeforeQuiet).toEqual(Object.fromEntries(Object.keys(FLOODS).map((name) => [name, 0])));
});

it('gives large requests consecutive indexes in call order, and each item its own result', async () => {
  const node = await startNode({ data: scratchDirectory(), config: CONFIG, logLevel: 'silent' });
  onTestEnd(() => node.close());
  const main = node.chain('main');
  const requests = [10_000, 3, 2500, 1].map((count, n) =>
    Array.from({ length: count }, (_, i) => `${n} ${i}`),
  );
  const lastSlice = ['', 'x'.repeat(200_000), '0 9999', 'new'];
  const placing = Promise.all(
    [...requests, [...requests[2], ...lastSlice]].map((bodies) => main.submitMany(bodies)),
  );
  const results = await placing;
  const repeated = results.pop();
  expect(results.flat().map(({ index }) => index)).toEqual(requests.flat().map((_, index) => index));
  expect(repeated.map(({ index, error }) => error?.code ?? index)).toEqual([
    ...results[2].map(({ index }) => index),
    ...['invalid', 'too_large', 9999, 12_504],
  ]);
});
