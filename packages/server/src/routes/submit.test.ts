import {
  decodePlacement,
  MAX_REQUEST_BYTES,
  PLACEMENT_TYPE,
  resultsOf,
  sha256Hex,
  toFrames,
} from '@pawl/protocol';
import fc from 'fast-check';
import { eventually } from '../../../../test/support/eventually';
import {
  ADMIN,
  bearer,
  dial,
  expectProblem,
  head,
  MAIN,
  NEVER_MS,
  startServedNode,
} from '../fixtures/served-node';
import { bodiesOfJson } from '../http/bulk-json';

const JSON_BODY = { 'content-type': 'application/json' };
const FRAMES = { 'content-type': 'application/octet-stream' };
const idOf = (body: string | Uint8Array) => sha256Hex(Buffer.from(body));
const frames = (...bodies: string[]) => toFrames(bodies.map((body) => Buffer.from(body))).bytes;

describe('one transaction', () => {
  it('is the bytes of the request, whatever its content type', async () => {
    const { post } = await startServedNode();
    const types = [
      undefined,
      '',
      ';;;',
      'application/json',
      'text/plain; charset=latin1',
      'multipart/form-data',
    ];
    for (const [index, type] of types.entries()) {
      const body = Buffer.from([0xff, 0x00, 0x7b, index]);
      const answer = await post(`${MAIN}/txs`, body, type === undefined ? {} : { 'content-type': type });
      expect([answer.status, answer.json]).toEqual([200, { index, id: idOf(body), duplicate: false }]);
    }
  });

  it('may come in chunks, or after asking whether to continue', async () => {
    const { url } = await startServedNode();
    const chunks = '1\r\nh\r\n2\r\nel\r\n2\r\nlo\r\n0\r\n\r\n';
    await dial(url, head(`POST ${MAIN}/txs`, { 'transfer-encoding': 'chunked' }) + chunks).read(
      idOf('hello'),
    );
    const asking = dial(url, head(`POST ${MAIN}/txs`, { expect: '100-continue', 'content-length': 5 }));
    await asking.read('100 Continue');
    asking.socket.write('hello');
    await asking.read('"duplicate":true');
  });

  it('may hold 128 KiB and no more, and must hold something', async () => {
    const { post, chain } = await startServedNode();
    expectProblem(await post(`${MAIN}/txs`, ''), 400, 'invalid', 'at least one byte');
    for (const size of [131_073, 3_000_000])
      expectProblem(await post(`${MAIN}/txs`, Buffer.alloc(size)), 413, 'too_large', '131072');
    expectProblem(await post(`${MAIN}/txs`, 'x', { 'content-encoding': 'gzip' }), 400, 'invalid', 'gzip');
    expect((await chain.info()).size).toBe(0);
    expect((await post(`${MAIN}/txs`, Buffer.alloc(131_072))).json.index).toBe(0);
  });

  it('keeps its index after the limit is lowered below it', async () => {
    const before = await startServedNode();
    await before.post(`${MAIN}/txs`, 'twelve bytes');
    await before.node.close();
    const { post } = await startServedNode({
      data: before.data,
      config: { chains: { main: { maxTxBytes: 4 } } },
    });
    expect((await post(`${MAIN}/txs`, 'twelve bytes')).json).toMatchObject({ index: 0, duplicate: true });
  });
});

describe('a bulk request', () => {
  it('gives each item its own result', async () => {
    const { bulk } = await startServedNode({ config: { chains: { main: { maxTxBytes: 4 } } } });
    expect((await bulk(['a', '', 'too long', 'a', '🙂'])).json.results).toEqual([
      { index: 0, id: idOf('a'), duplicate: false },
      { error: { code: 'invalid', detail: expect.any(String) } },
      { error: { code: 'too_large', detail: expect.any(String) } },
      { index: 0, id: idOf('a'), duplicate: true },
      { index: 1, id: idOf('🙂'), duplicate: false },
    ]);
  });

  it('means the same as UTF-8, base64, frames, or JSON saved with a BOM and CRLF', async () => {
    const { bulk, post } = await startServedNode();
    await bulk(['é']);
    const saved = '\uFEFF{\r\n"encoding": "utf8",\r\n"txs": ["\\u00e9"]}\r\n';
    for (const answer of [
      await bulk(['w6k='], '', 'base64'),
      await bulk(['é'], '?timeoutMs='),
      await post(`${MAIN}/txs/bulk`, '{"txs":["é"]}', JSON_BODY),
      await post(`${MAIN}/txs/bulk`, frames('é'), FRAMES),
      await post(`${MAIN}/txs/bulk`, saved, { 'content-type': 'Application/JSON; charset=UTF-8' }),
    ])
      expect(answer.json.results).toEqual([{ index: 0, id: idOf('é'), duplicate: true }]);
  });

  it('answers with a placement if that is accepted and there is no wait', async () => {
    const { post } = await startServedNode();
    const headers = { ...FRAMES, accept: `${PLACEMENT_TYPE}, application/json` };
    const answer = await post(`${MAIN}/txs/bulk`, frames('a', ''), headers);
    expect(answer.headers['content-type']).toBe(PLACEMENT_TYPE);
    expect(resultsOf(decodePlacement(answer.bytes))).toMatchObject([
      { index: 0 },
      { error: { code: 'invalid' } },
    ]);
    const waited = await post(`${MAIN}/txs/bulk?wait=batched`, frames('a'), headers);
    expect(waited.json.results).toMatchObject([{ index: 0, batch: 1 }]);
  });

  it('is refused whole, with the cause, if it is malformed', async () => {
    const { post, chain, used } = await startServedNode();
    const cases: [string | Uint8Array, Record<string, string>, string][] = [
      ['', JSON_BODY, 'empty'],
      ['{"txs":["a"', JSON_BODY, 'not valid JSON'],
      ['['.repeat(8_000_000), JSON_BODY, 'nested more than 32'],
      [Buffer.from('{"txs":["a\xff"],"encoding":"utf8"}', 'latin1'), JSON_BODY, 'UTF-8'],
      ['null', JSON_BODY, 'must be {"txs"'],
      ['{"txs":"a","encoding":"utf8"}', JSON_BODY, 'array'],
      ['{"txs":["a"],"encoding":"hex"}', JSON_BODY, 'encoding'],
      ['{"txs":["a"],"encoding":"utf8","wait":"sealed"}', JSON_BODY, '"wait" is not a field'],
      ['{"txs":[],"encoding":"utf8"}', JSON_BODY, 'no transactions'],
      ['{"txs":["a",1],"encoding":"utf8"}', JSON_BODY, 'txs.1. must be a string'],
      ['{"txs":["a","\\ud800"],"encoding":"utf8"}', JSON_BODY, 'txs.1. holds a lone surrogate'],
      ['{"txs":["YQ==","YQ"],"encoding":"base64"}', JSON_BODY, 'txs.1. is not standard base64'],
      ['', FRAMES, 'no transactions'],
      [frames('a', 'bc').subarray(0, -1), FRAMES, 'frame 1 at byte 5 declares 2 bytes'],
      [frames('a', 'bc').subarray(0, 7), FRAMES, 'inside its 4-byte length'],
      ['a', { 'content-type': 'text/plain' }, 'Content-Type'],
      ['a', {}, 'Content-Type'],
    ];
    for (const [body, headers, cause] of cases)
      expectProblem(await post(`${MAIN}/txs/bulk`, body, headers), 400, 'invalid', cause);
    expect([(await chain.info()).size, await used('admittedBytes')]).toEqual([0, 0]);
  });

  it('holds 10,000 transactions and 16 MiB, and no more', async () => {
    const { bulk, post, chain } = await startServedNode();
    const txs = Array.from({ length: 10_001 }, (_, i) => `[,"${i}`);
    expectProblem(await bulk(txs), 413, 'too_large', '10000');
    expectProblem(await post(`${MAIN}/txs/bulk`, frames(...txs), FRAMES), 413, 'too_large', '10000');
    for (const headers of [FRAMES, { ...FRAMES, 'transfer-encoding': 'chunked' }]) {
      const answer = await post(`${MAIN}/txs/bulk`, Buffer.alloc(MAX_REQUEST_BYTES + 1), headers);
      expectProblem(answer, 413, 'too_large', '16777216');
    }
    expect((await chain.info()).size).toBe(0);
    expect((await bulk(txs.slice(1))).json.results.at(-1).index).toBe(9999);
    const full = frames(...Array.from({ length: 128 }, (_, i) => String(i).padEnd(131_072 - 4)));
    expect(full).toHaveLength(MAX_REQUEST_BYTES);
    expect((await post(`${MAIN}/txs/bulk`, full, FRAMES)).json.results.at(-1).index).toBe(10_127);
  });

  it('reads any strings back as they were, and fails on any other JSON only with a PawlError', async () => {
    const { chain } = await startServedNode();
    const decode = (text: string) => bodiesOfJson(Buffer.from(text), chain.turns);
    const tricky = fc.string({
      unit: fc.constantFrom('"', '\\', '[', '{', ',', 'a', '🙂'),
      maxLength: 200,
      size: 'max',
    });
    const roundTrip = fc.asyncProperty(fc.array(tricky), async (txs) => {
      expect(toFrames(await decode(JSON.stringify({ txs, encoding: 'utf8' }))).bytes).toEqual(frames(...txs));
    });
    const refusal = fc.asyncProperty(fc.oneof(fc.json(), tricky), async (text) => {
      await expect(decode(text)).rejects.toMatchObject({ code: 'invalid' });
    });
    await fc.assert(roundTrip, { seed: 1 });
    await fc.assert(refusal, { seed: 1 });
  });
});

it('answers 503 on a paused chain, unless something in the request is known', async () => {
  const { post, bulk } = await startServedNode();
  await bulk(['known']);
  expect((await post('/v1/admin/chains/main/pause', '{}', bearer(ADMIN))).json.paused).toBe(true);
  expectProblem(await post(`${MAIN}/txs`, 'new'), 503, 'paused');
  expectProblem(await bulk(['new', 'newer']), 503, 'paused');
  expect((await bulk(['new', 'known'])).json.results).toMatchObject([
    { error: { code: 'paused' } },
    { index: 0 },
  ]);
  await post('/v1/admin/chains/main/resume', undefined, bearer(ADMIN));
  expect((await post(`${MAIN}/txs`, 'new')).json.index).toBe(1);
});

describe('a wait', () => {
  const config = { chains: { main: { batch: { maxDelayMs: NEVER_MS } } } };

  it('is 202 with the status so far at its timeout, and 200 once its level is reached', async () => {
    const { post, get, bulk, untilUsed } = await startServedNode({ config });
    const query = '?wait=batched&timeoutMs=0';
    const early = [await post(`${MAIN}/txs${query}`, 'a'), await get(`${MAIN}/txs/${idOf('a')}${query}`)];
    for (const { status, json } of early) expect([status, json.index, json.batch]).toEqual([202, 0, null]);
    expect((await bulk(['a', ''], query)).status).toBe(202);

    const late = Promise.all([
      bulk(['', 'a'], '?wait=batched'),
      get(`${MAIN}/txs/${idOf('a')}?wait=batched`),
    ]);
    await untilUsed('waitingRequests', 2);
    await post('/v1/admin/chains/main/flush', undefined, bearer(ADMIN));
    expect(await late).toMatchObject([
      { status: 200, json: { results: [{ error: {} }, { index: 0, batch: 1, duplicate: true }] } },
      { status: 200, json: { index: 0, batch: 1 } },
    ]);
  });

  it('that is misspelt sequences nothing', async () => {
    const { post, chain } = await startServedNode();
    for (const query of [
      'wait=soon',
      'wait=',
      'wait=sealed&wait=safe',
      'timeoutMs=-1',
      'timeoutMs=99999999999',
    ])
      expectProblem(await post(`${MAIN}/txs?${query}`, 'a'), 400, 'invalid', /^(wait|timeoutMs) /);
    expect((await chain.info()).size).toBe(0);
  });
});

it('answers nothing before the commit is durable, and 503 if it fails', async () => {
  const { post, storage, node } = await startServedNode();
  await node.log.journal.settled();
  const { commits } = storage;
  storage.hold();
  const answer = post(`${MAIN}/txs`, 'a');
  await eventually(() => expect(storage.commits).toBeGreaterThan(commits));
  storage.breakWith(new Error('EIO'));
  expectProblem(await answer, 503, 'unavailable', 'EIO');
});
