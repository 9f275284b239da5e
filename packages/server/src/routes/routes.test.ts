import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as Schema from '@effect/schema/Schema';
import type { App } from '@pawl/app-host';
import { BODY_SCHEMAS, entryBundle, fromHex, leafHash } from '@pawl/protocol';
import { startNode } from 'pawl';
import { startAppNode } from '../../../../test/support/app-node';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import {
  ADMIN,
  bearer,
  callsTo,
  dial,
  expectProblem,
  head,
  listenFor,
  MAIN,
  NEVER_MS,
  send,
} from '../fixtures/served-node';
import { startServedNode } from '../fixtures/served-node';
import { API_ROUTES } from '.';

const app: App<unknown> = {
  name: 'keys',
  version: '1',
  check(tx) {
    if (tx.text() === 'unwelcome') throw new Error('not here');
  },
  execute(tx, ctx) {
    ctx.set(tx.text(), tx.index);
    ctx.emit('set', tx.text());
  },
};

const KEYS = ['a/b', 'a é?#%+', 'k'.repeat(300)];
const doc = (name: string) => readFileSync(join(__dirname, '../../../../docs', name), 'utf8');

async function startWithBlock() {
  const main = { batch: { maxDelayMs: NEVER_MS }, settlement: { kind: 'manual' as const } };
  const served = await listenFor(await startAppNode(app, { config: { chains: { main } } }));
  const ids: string[] = (await served.bulk(KEYS)).json.results.map(({ id }: { id: string }) => id);
  await served.chain.flush();
  return { ...served, ids };
}

it('answers each read as the embedded node does, in the shape that its route declares', async () => {
  const { get, chain, ids } = await startWithBlock();
  const id = ids[1] ?? '';
  await chain.submit('pending', { wait: 'executed' });
  const reads: [string, string, unknown][] = [
    ['getChain', '', await chain.info()],
    ['listTxs', '/txs?from=1&limit=1', { txs: [(await chain.txs()).txs[1]], next: 2 }],
    ['listTxs', '/txs?from=99', { txs: [], next: 99 }],
    ['getTx', `/txs/${id}`, await chain.tx(id)],
    ['getTxProof', `/txs/${id}/proof`, await chain.proof(id)],
    ['listBatches', '/batches?from=1', { batches: [await chain.batch(1)], next: 2 }],
    ['getBatch', '/batches/0', await chain.batch(0)],
    ['getBatch', '/batches/latest', await chain.batch(1)],
    ['getIndex', '/index?time=2001-02-03T04:05:06+07:00', await chain.indexAt(0)],
    ['getIndex', '/index?time=8000000000000', { index: 3, batch: null, timestamp: null }],
    ['getInclusionProof', '/proofs/inclusion?index=1&size=3', { hashes: await chain.inclusionProof(1, 3) }],
    [
      'getConsistencyProof',
      '/proofs/consistency?from=1&to=3',
      { hashes: await chain.consistencyProof(1, 3) },
    ],
    ['getCheckpoint', '/checkpoint', await chain.checkpoint()],
    ['getBlock', '/blocks/latest?receipts=false', await chain.block(1)],
    ['getBlock', '/blocks/1?receipts=true&diff=true', await chain.block(1, { receipts: true, diff: true })],
    ['getBlock', '/blocks/pending?receipts=true', await chain.pendingBlock({ receipts: true })],
    ['getState', '/state/a/b', { key: 'a/b', value: 0, executedTo: 4 }],
    ...KEYS.map((key, value): [string, string, unknown] => [
      'getState',
      `/state/${encodeURIComponent(key)}`,
      { key, value, executedTo: 4 },
    ]),
    [
      'listState',
      '/state?prefix=a&limit=1',
      { entries: [{ key: KEYS[1], value: 1 }], next: KEYS[1], executedTo: 4 },
    ],
    ['listLogs', '/logs?from=0&to=2&topic=set', await chain.logs({ from: 0, to: 2, topic: 'set' })],
    ['getHeads', '/heads', await chain.heads()],
  ];
  for (const [name, path, expected] of reads) {
    const { status, json, text, headers } = await get(MAIN + path);
    expect([path, status, json ?? text]).toEqual([path, 200, expected]);
    expect(headers['cache-control']).toBe('no-store');
    const [type, schema] =
      Object.entries(API_ROUTES.find((route) => route.name === name)?.answer ?? {})[0] ?? [];
    expect(headers['content-type']).toContain(type);
    if (typeof schema !== 'string') Schema.decodeUnknownSync(BODY_SCHEMAS[schema.schema])(json);
  }
});

it('serves tiles to be cached for ever, and a missing one not at all', async () => {
  const { get, ids } = await startWithBlock();
  const tile = await get(`${MAIN}/tile/0/000.p/3`);
  expect(tile.bytes.toString('hex')).toBe(ids.map((id) => leafHash(fromHex(id))).join(''));
  expect(tile.headers).toMatchObject({
    'content-type': 'application/octet-stream',
    'cache-control': 'public, max-age=31536000, immutable',
  });
  expect((await get(`${MAIN}/tile/entries/000.p/3`)).bytes).toEqual(
    Buffer.from(entryBundle(ids.map(fromHex))),
  );
  const missing = await get(`${MAIN}/tile/0/000`);
  expectProblem(missing, 404, 'not_found');
  expect(missing.headers['cache-control']).toBe('no-store');
});

it('answers what it cannot serve with a problem that names the cause', async () => {
  const { url, get, post, chain } = await startWithBlock();
  expectProblem(await get(`${MAIN}/blocks/pending`), 404, 'not_found');
  const { id } = await chain.submit('unbatched');
  const cases: [string, number, string, string][] = [
    ['/nothing', 404, 'not_found', 'no route GET "/nothing"'],
    ['/v1/chains/constructor/txs', 404, 'unknown_chain', '"constructor"'],
    [`${MAIN}/state/%ff`, 400, 'invalid', 'percent-encoded'],
    [`${MAIN}/txs?from=1e3`, 400, 'invalid', 'from must be a whole number'],
    [`${MAIN}/txs?from=9007199254740992`, 400, 'invalid', 'from must be'],
    [`${MAIN}/txs?limit=0`, 400, 'invalid', 'limit must be'],
    [`${MAIN}/txs/ABC`, 400, 'invalid', 'hex'],
    [`${MAIN}/txs/${'0'.repeat(64)}`, 404, 'not_found', 'no transaction'],
    [`${MAIN}/txs/${id}/proof`, 409, 'not_yet', 'not in a batch'],
    [`${MAIN}/batches/9`, 404, 'not_found', 'no batch 9'],
    [`${MAIN}/index`, 400, 'invalid', 'time is missing'],
    [`${MAIN}/index?time=1772323200`, 400, 'invalid', 'too small for Unix milliseconds'],
    [`${MAIN}/index?time=2026-03-01T09:30`, 400, 'invalid', 'no time zone'],
    [`${MAIN}/blocks/first`, 400, 'invalid', 'latest or pending'],
    [`${MAIN}/blocks/1?diff=yes`, 400, 'invalid', 'true or false'],
    [`${MAIN}/proofs/inclusion?index=0`, 400, 'invalid', 'size is missing'],
    [`${MAIN}/proofs/inclusion?index=3&size=3`, 400, 'invalid', '3'],
    [`${MAIN}/proofs/consistency?from=3&to=1`, 400, 'invalid', '3'],
    [`${MAIN}/proofs/consistency?from=1&to=4`, 409, 'not_yet', 'size 3'],
    [`${MAIN}/tile/0/0`, 400, 'invalid', 'tile'],
  ];
  for (const [path, ...problem] of cases) expectProblem(await get(path), ...problem);
  expectProblem(await post(`${MAIN}/txs`, 'unwelcome'), 422, 'rejected', 'not here');
  for (const method of ['PUT', 'DELETE', 'POST'])
    expectProblem(
      await send(url + MAIN, method, '{', { 'content-type': 'application/json', 'content-length': 1 }),
      404,
      'not_found',
    );
});

it('answers malformed HTTP with a problem too', async () => {
  const { url, used, chain } = await startServedNode();
  const problem = (status: number, detail: string) =>
    new RegExp(`^HTTP/1.1 ${status}.*problem\\+json.*${detail}`, 's');
  await dial(url, 'hello\r\n\r\n').read(problem(400, 'not valid HTTP'));
  await dial(url, 'GET /healthz HTTP/1.1\r\n\r\n').read(problem(400, 'Host'));
  await dial(url, head('GET /healthz', { cookie: 'x'.repeat(20_000) })).read(problem(413, '16384'));
  const broken = dial(url, `${head(`POST ${MAIN}/txs`, { 'transfer-encoding': 'chunked' })}1\r\na\r\nzz\r\n`);
  await broken.read(problem(400, 'chunk'));
  expect([(await chain.info()).size, await used('admittedBytes')]).toEqual([0, 0]);
});

it('settles by hand, and refuses a body that is not block numbers', async () => {
  const { post, chain } = await startWithBlock();
  const settle = (body: string) => post('/v1/admin/chains/main/settle', body, bearer(ADMIN));
  expectProblem(await settle('{"finalised":1}'), 400, 'invalid', '"finalised"');
  expectProblem(await settle('{"safe":-1}'), 400, 'invalid', '"safe"');
  expectProblem(await settle(''), 400, 'invalid', 'empty');
  expectProblem(await settle(' '.repeat(1024 * 1024 + 1)), 413, 'too_large');
  expect((await settle('\uFEFF{"safe":1}')).json).toMatchObject({ localSafe: { number: 1 } });
  expect((await chain.heads()).localFinalized?.number).toBe(0);
});

it('describes every route in OpenAPI, and docs/http.md names each', async () => {
  const { json, text } = await (await startServedNode()).get('/openapi.json');
  for (const { name, method, path } of API_ROUTES) {
    const template = path.replace('*', '');
    const { operationId, parameters } = json.paths[template][method.toLowerCase()];
    const inPath = parameters.filter((each: { in: string }) => each.in === 'path');
    expect(operationId).toBe(name);
    expect(parameters.some((each: { name: string }) => each.name === 'minOffset')).toBe(method === 'GET');
    expect(inPath.map((each: { name: string }) => `{${each.name}}`)).toEqual(template.match(/{\w+}/g) ?? []);
    expect(doc('http.md')).toContain(`${method} ${template.replace(/^\/v1\/chains\/{chain}(?=\/)/, '')}`);
  }
  expect(new Set(API_ROUTES.map(({ name }) => name)).size).toBe(API_ROUTES.length);
  expect(text).not.toContain('$defs');
  const { responses } = json.paths['/v1/chains/{chain}/txs/{id}'].get;
  expect(responses[202].content['application/json'].schema.required).toContain('status');
});

it('reports what happened as metrics, and docs/metrics.md explains each', async () => {
  const node = await startNode({ data: scratchDirectory(), http: { port: 0 }, logLevel: 'silent' });
  onTestEnd(node.close);
  const { get, bulk } = callsTo(node.url ?? '');
  await bulk(['a', 'b', 'a', ''], '?wait=batched');
  await get('/nothing');
  const { text } = await get('/metrics');
  for (const line of [
    'pawl_chain_txs{chain="main",level="batched"} 2',
    'pawl_duplicate_txs_total{chain="main"} 1',
    'pawl_refused_txs_total{chain="main",code="invalid"} 1',
    'pawl_http_refusals_total{code="not_found"} 1',
    'pawl_actor_health{chain="main",actor="sequencer",health="running"} 1',
  ])
    expect(text.split('\n')).toContain(line);
  expect(text).toMatch(/^pawl_commit_duration_seconds_count [1-9]/m);
  expect(text).toMatch(/^process_resident_memory_bytes [1-9]/m);
  for (const [name] of text.matchAll(/(?<=^# TYPE )pawl_\w+/gm))
    expect(doc('metrics.md')).toContain(`\`${name}\``);
});
