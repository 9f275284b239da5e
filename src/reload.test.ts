import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toFrames } from '@pawl/protocol';
import {
  bearer,
  callsTo,
  dial,
  expectProblem,
  head,
  MAIN,
  setEnv,
} from '../packages/server/src/fixtures/served-node';
import { onTestEnd, scratchDirectory } from '../test/support/cleanup';
import { eventually } from '../test/support/eventually';
import { startNode } from './start-node';

async function startWith(files) {
  const directory = scratchDirectory();
  const write = (more) =>
    Object.entries(more).forEach(([name, text]) => writeFileSync(join(directory, name), text));
  write(files);
  const [configFile, data] = [join(directory, 'pawl.yaml'), join(directory, 'data')];
  const node = await startNode({ configFile, data, http: { port: 0 }, logLevel: 'silent' });
  onTestEnd(() => node.close());
  const calls = callsTo(node.url);
  const reload = (more, token = node.adminToken) => (
    write(more),
    calls.post('/v1/admin/reload', '', bearer(token))
  );
  const submit = async (token, chain = 'main') =>
    (await calls.post(`/v1/chains/${chain}/txs`, 'a', bearer(token))).status;
  return { ...calls, node, reload, submit };
}

const GUARDED = 'chains: { main: { submitTokenFile: submit, readTokenFile: read } }';

describe('a token file', () => {
  it('has a token on each line, however it was saved, and the variable works beside it', async () => {
    setEnv({ MAIN_TOKEN: 'from-env' });
    const { submit } = await startWith({
      'pawl.yaml': 'chains: { main: { submitTokenFile: submit, submitTokenEnv: MAIN_TOKEN } }',
      submit: '\ufefffirst\r\n\r\n  second \t\n#old\rthird',
    });
    for (const token of ['first', 'second', 'third', 'from-env']) expect(await submit(token)).toBe(200);
    for (const token of ['#old', 'fourth', '']) expect(await submit(token)).toBe(401);
  });

  it.each([
    ['is empty', { submit: '' }, /submitTokenFile: .*submit holds no token/],
    ['has only blank lines and comments', { submit: '\ufeff\r\n# none yet\n' }, /holds no token/],
    [
      'has a space in a line',
      { submit: 'good\nhush hush\n' },
      /^(?!.*hush).*line 2 of .*submit must be one token/,
    ],
    ['is UTF-16', { submit: Buffer.from('\ufeffhush\r\n', 'utf16le') }, /line 1 .* Save the file as UTF-8/],
    ['is missing', {}, /^chains.main.submitTokenFile names a file that does not exist/],
  ])('stops the start if it %s', async (_, files, message) => {
    const starting = startWith({ 'pawl.yaml': 'chains: { main: { submitTokenFile: submit } }', ...files });
    await expect(starting).rejects.toMatchObject({
      name: 'ConfigError',
      message: expect.stringMatching(message),
    });
  });

  it('of the metrics opens them for every chain, and nothing else', async () => {
    const files = {
      'pawl.yaml': `metricsTokenFile: metrics\n${GUARDED}`,
      metrics: 'm',
      submit: 's',
      read: 'r',
    };
    const { get, submit, reload } = await startWith(files);
    expect((await get('/metrics', bearer('m'))).text).toContain('chain="main"');
    expect((await get('/metrics', bearer('r'))).status).toBe(200);
    for (const headers of [{}, bearer('x')])
      expectProblem(await get('/metrics', headers), 401, 'unauthorized', 'metrics token');
    expect((await get('/v1/status', bearer('m'))).json.chains).toEqual([]);
    expect([
      (await get(MAIN, bearer('m'))).status,
      await submit('m'),
      (await reload({}, 'm')).status,
    ]).toEqual([401, 401, 401]);
  });

  it("of the admin works beside the node's own token, and can be rotated", async () => {
    const { reload } = await startWith({ 'pawl.yaml': 'adminTokenFile: admin', admin: 'a1' });
    expect((await reload({ admin: 'a2' }, 'a1')).json.changed).toEqual(['the admin tokens']);
    expect([
      (await reload({}, 'a1')).status,
      (await reload({}, 'a2')).status,
      (await reload({})).status,
    ]).toEqual([401, 200, 200]);
  });
});

describe('a reload over HTTP', () => {
  it('cuts off the backup of an admin token that was removed', async () => {
    const { url, reload, node } = await startWith({ 'pawl.yaml': 'adminTokenFile: admin', admin: 'a1' });
    // More than the sockets' buffers hold.
    for (let i = 0; i < 3; i++)
      await node.chain().submitMany(Array.from({ length: 60 }, () => randomBytes(120_000)));
    const backup = await fetch(`${url}/v1/admin/backup`, { headers: bearer('a1') });
    await reload({ admin: 'a2' });
    await expect(backup.arrayBuffer()).rejects.toThrow('terminated');
  });

  it('rotates a token with no gap, and ends only the streams and pipes of one that was removed', async () => {
    const { url, reload, submit, node } = await startWith({ 'pawl.yaml': GUARDED, submit: 's1', read: 'r1' });
    expect((await reload({ submit: 's1\ns2', read: 'r1\nr2' })).json).toEqual({
      file: expect.stringMatching(/pawl.yaml$/),
      changed: ['the submit tokens of main', 'the read tokens of main'],
    });
    const open = (n) => [
      ...['txs', 'blocks', 'receipts', 'heads'].map((kind) =>
        dial(url, head(`GET ${MAIN}/stream/${kind}`, { ...bearer(`r${n}`), connection: 'close' })),
      ),
      dial(url, head(`POST ${MAIN}/txs/pipe`, { ...bearer(`s${n}`), 'content-length': 1000 })),
    ];
    const [removed, kept] = [open(1), open(2)];
    for (const { read } of [...removed, ...kept]) await read('200 OK');

    await reload({ submit: 's2', read: 'r2' });

    await eventually(() => expect(removed.map(({ socket }) => socket.readableEnded)).not.toContain(false));
    kept.at(-1).socket.write(toFrames([toFrames([Buffer.from('through the pipe')]).bytes]).bytes);
    await kept[0].read('event: txs');
    expect(kept.map(({ socket }) => socket.readableEnded)).not.toContain(true);
    expect([await submit('s1'), await submit('s2'), (await node.chain().info()).size]).toEqual([401, 200, 2]);
  });

  it('guards an open chain, also against its open streams, and a new chain from its first moment', async () => {
    const { url, get, reload, submit } = await startWith({
      'pawl.yaml': 'chains: { main: {} }',
      read: 'r',
      submit: 's',
    });
    const stream = dial(url, head(`GET ${MAIN}/stream/txs`, { connection: 'close' }));
    await stream.read('200 OK');
    const seen = new Set();
    const probing = (async () => {
      while (!seen.has('done')) seen.add(await submit('stranger', 'tenant'));
    })();

    await reload({
      'pawl.yaml': 'chains: { main: { readTokenFile: read }, tenant: { submitTokenFile: submit } }',
    });

    seen.add('done');
    await probing;
    expect(seen).not.toContain(200);
    await eventually(() => expect(stream.socket.readableEnded).toBe(true));
    expect([
      (await get(MAIN)).status,
      await submit('stranger', 'tenant'),
      await submit('s', 'tenant'),
    ]).toEqual([401, 401, 200]);
  });

  it('changes CORS origins and limits', async () => {
    const { url, get, post, reload } = await startWith({ 'pawl.yaml': 'limits: { streams: 1 }' });
    const origin = 'https://app.example';
    await dial(url, head(`GET ${MAIN}/stream/heads`)).read('200 OK');
    expect([
      (await get(`${MAIN}/stream/heads`)).status,
      (await post(`${MAIN}/txs`, 'a', { origin })).status,
    ]).toEqual([429, 403]);

    const { json } = await reload({ 'pawl.yaml': `{ limits: { streams: 5 }, cors: ["${origin}"] }` });

    expect(json.changed).toEqual(['cors', 'limits.streams']);
    expect((await get(`${MAIN}/stream/heads`)).status).toBe(200);
    expect(await post(`${MAIN}/txs`, 'a', { origin })).toMatchObject({
      status: 200,
      headers: { 'access-control-allow-origin': origin },
    });
  });

  it('keeps the old tokens if any part is refused, and shows that in a metric until one succeeds', async () => {
    const { get, reload, submit } = await startWith({ 'pawl.yaml': GUARDED, submit: 's1', read: 'r1' });
    const succeeded = async () =>
      /^pawl_config_last_reload_successful (\d)/m.exec((await get('/metrics')).text)[1];
    expect(await succeeded()).toBe('1');
    for (const [files, message] of [
      [{ submit: 's2', read: '' }, 'holds no token'],
      [
        { read: 'r1', 'pawl.yaml': `${GUARDED}\norigin: other.example` },
        'origin has changed, which needs a restart',
      ],
      [{ 'pawl.yaml': '' }, 'may have been cut short'],
      [{ 'pawl.yaml': `${GUARDED}\nlimit: {}` }, 'did you mean "limits"'],
    ]) {
      expectProblem(await reload(files), 400, 'invalid', message);
      expect([await submit('s1'), await submit('s2'), await succeeded()]).toEqual([200, 401, '0']);
    }
    await reload({ 'pawl.yaml': GUARDED });
    expect([await submit('s1'), await submit('s2'), await succeeded()]).toEqual([401, 200, '1']);
  });
});

test('a program reloads with a config of its own, in the order of its calls, and --existing does not stand in the way', async () => {
  const options = { data: scratchDirectory(), config: { chains: { a: {} } }, logLevel: 'silent' };
  await (await startNode(options)).close();
  const node = await startNode({ ...options, existing: true });
  onTestEnd(() => node.close());
  const outcomes = await Promise.allSettled([
    node.reload({ chains: { a: {}, b: {} } }),
    node.reload({ chains: { a: {} } }),
    node.reload(),
  ]);
  expect(outcomes).toMatchObject([
    { value: { file: null, changed: ['chains.b'] } },
    { reason: { name: 'ConfigError' } },
    { value: { changed: [] } },
  ]);
  expect(await node.chain('b').submit('x')).toMatchObject({ index: 0 });
});
