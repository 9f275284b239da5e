import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { connect, txId } from 'pawl/client';
import { MAX_REQUEST_BYTES, toFrames } from '@pawl/protocol';
import { runPawl, startServer } from './support/process';

const NDJSON = { 'content-type': 'application/x-ndjson' };
const GZIP = { 'content-encoding': 'gzip' };
const LINES = ['{"name":"Zoë"}', ' [1, 2]\t', '"text"', '7'];
const CLEAN = `${LINES.join('\n')}\n`;

async function setUp() {
  const { url } = await startServer();
  const chain = connect({ url });
  async function post(body, headers, route = 'txs/bulk') {
    const answer = await fetch(`${url}/v1/chains/main/${route}`, { method: 'POST', body, headers });
    return answer.json();
  }
  return { url, chain, post };
}

it('takes NDJSON however it was saved, and gzip of each type, with the ids of `pawl submit`', async () => {
  const { url, chain, post } = await setUp();
  const saved = `\uFEFF\r\n${LINES.join('\r\n \t\r\n\n')}\r`;
  expect(await runPawl(['submit', '--url', url], { input: saved })).toMatchObject({ code: 0 });
  const known = { results: LINES.map((line, index) => ({ index, id: txId(line), duplicate: true })) };
  for (const [body, headers] of [
    [CLEAN, NDJSON],
    [CLEAN.trimEnd(), { 'content-type': 'Application/X-NDJSON; charset=utf-8' }],
    [saved, NDJSON],
    [gzipSync(saved), { ...NDJSON, ...GZIP }],
    [Buffer.concat(LINES.map((line) => gzipSync(`${line}\n`))), { ...NDJSON, 'content-encoding': 'X-Gzip' }],
    [gzipSync(JSON.stringify({ txs: LINES })), { 'content-type': 'application/json', ...GZIP }],
    [
      gzipSync(toFrames(LINES.map((line) => Buffer.from(line))).bytes),
      { 'content-type': 'application/octet-stream', ...GZIP },
    ],
  ])
    expect(await post(body, headers)).toEqual(known);
  expect((await chain.info()).size).toBe(LINES.length);

  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const { summary, requestBody } = paths['/v1/chains/{chain}/txs/bulk'].post;
  expect(summary).toContain('gzip');
  expect(requestBody.content).toHaveProperty([NDJSON['content-type']]);
});

it('refuses a bad body whole, and names the cause', async () => {
  const { chain, post } = await setUp();
  const zipped = gzipSync(CLEAN);
  const both = { ...NDJSON, ...GZIP };
  for (const [body, headers, code, cause] of [
    [`${CLEAN}\n{"cut":`, NDJSON, 'invalid', 'line 6 is not valid JSON'],
    [JSON.stringify([{ a: 1 }], null, 2), NDJSON, 'invalid', 'line 1 is not valid JSON'],
    [LINES.join('\r'), NDJSON, 'invalid', 'line 1 is not valid JSON'],
    [Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), NDJSON, 'invalid', 'line 1 is not valid UTF-8'],
    ['\r\n \n', NDJSON, 'invalid', 'no transactions'],
    ['1\n'.repeat(10_001), NDJSON, 'too_large', '10000 transactions'],
    [zipped, NDJSON, 'invalid', 'Content-Encoding: gzip'],
    [zipped, { ...NDJSON, 'content-encoding': 'br' }, 'invalid', 'must be gzip or absent, not "br"'],
    [CLEAN, both, 'invalid', 'not valid gzip'],
    ['', both, 'invalid', 'not valid gzip'],
    [zipped.subarray(0, -1), both, 'invalid', 'not valid gzip: unexpected end'],
    [Buffer.from(zipped).fill(0, zipped.length - 8, zipped.length - 4), both, 'invalid', 'data check'],
    [Buffer.concat([zipped, Buffer.of(0), zipped]), both, 'invalid', `at byte ${zipped.length}`],
    [Buffer.concat([zipped, Buffer.from('8\n9\n')]), both, 'invalid', 'gzip'],
    [gzipSync('1\n'.repeat(10_001)), both, 'too_large', '10000 transactions'],
    [Buffer.concat(Array(4096).fill(gzipSync(Buffer.alloc(2 ** 20)))), both, 'too_large', 'inflates to more'],
  ])
    expect(await post(body, headers)).toMatchObject({ code, detail: expect.stringContaining(cause) });
  expect(await post(zipped, GZIP, 'txs')).toMatchObject({ code: 'invalid' });
  expect((await chain.info()).size).toBe(0);
  expect(await chain.node.metrics()).toContain('pawl_capacity_used{resource="admittedBytes"} 0\n');
});

it('applies the limits to what a body inflates to', async () => {
  const { post } = await setUp();
  const { bytes } = toFrames(Array.from({ length: 128 }, () => randomBytes(131_072 - 4)));
  const zipped = gzipSync(bytes, { level: 0 });
  expect([bytes.length, zipped.length > MAX_REQUEST_BYTES]).toEqual([MAX_REQUEST_BYTES, true]);
  const headers = { 'content-type': 'application/octet-stream', ...GZIP };
  expect(await post(Buffer.concat([zipped, gzipSync('x')]), headers)).toMatchObject({ code: 'too_large' });
  expect((await post(zipped, headers)).results.at(-1)).toMatchObject({ index: 127 });

  const lines = ['['.repeat(2 ** 19), ...Array.from({ length: 9999 }, (_, i) => i)];
  const { results } = await post(gzipSync(lines.join('\n\n')), { ...NDJSON, ...GZIP });
  expect([results[0].error.code, results.at(-1).index]).toEqual(['too_large', 128 + 9998]);
});
