import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { createLogger, parseConfig } from '@pawl/node';
import { startNode, type StartNodeOptions } from 'pawl';
import { openNode } from '../../../../../src/open-node';
import { onTestEnd, scratchDirectory } from '../../../../../test/support/cleanup';
import { requireLocal } from './gate';
import { inspectorLink } from './link';

const QUESTIONS = [
  'actor?address=main/ingest',
  'events',
  'moment?offset=1',
  'chain?chain=main',
  'journey?chain=main&tx=0',
  'ids?chain=main&start=0&end=0',
  'value?chain=main&key=a',
  'history?chain=main&key=a',
  'writes?chain=main&tx=0',
  'find?text=0',
  ...['archive', 'roots', 'witnesses', 'keys', 'queries', 'mempool', 'timers', 'inbox'].map(
    (name) => `${name}?chain=main`,
  ),
].map((question) => `/inspector/api/${question}`);
const PATHS = ['/inspector/', '/inspector/icon.svg', '/inspector/api/overview', ...QUESTIONS];

async function start(options: StartNodeOptions = {}) {
  const data = scratchDirectory();
  const node = await startNode({ data, logLevel: 'silent', http: { port: 0, inspector: true }, ...options });
  onTestEnd(() => node.close());
  /** `fetch` cannot set a Host, and tidies a path. */
  const ask = (path: string, headers = {}, method = 'GET') =>
    new Promise<{ status: number; headers: object; text: string }>((resolve, reject) => {
      request(node.url, { path, method, headers, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      })
        .on('error', reject)
        .end();
    });
  const statuses = async (paths: string[], headers = {}, method?: string) => [
    ...new Set(await Promise.all(paths.map(async (path) => (await ask(path, headers, method)).status))),
  ];
  return { node, data, ask, statuses };
}

describe("the inspector's routes", () => {
  it('are not there unless asked for, and then nothing is hooked', async () => {
    const { statuses, ask } = await start({ http: { port: 0 } });
    expect(await statuses(PATHS)).toEqual([404]);
    expect((await ask('/inspector/')).text).toContain('only with --inspect');

    const { node, commits } = await openNode({
      data: scratchDirectory(),
      config: parseConfig({}),
      logger: createLogger('silent'),
    });
    onTestEnd(() => node.close());
    expect(commits.listenerCount('commit')).toBe(0);
    expect(node['actors'].table.system['surroundings'].inspect).toBeUndefined();
  });

  it('serve the page under a strict policy, and no other file, and only to GET', async () => {
    const { ask, statuses } = await start();
    expect(await statuses(PATHS)).toEqual([200]);
    const policy = (await ask('/inspector/')).headers['content-security-policy'];
    expect(policy).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self'; .*frame-ancestors 'none'/,
    );
    expect(await ask('/inspector')).toMatchObject({ status: 308, headers: { location: '/inspector/' } });
    expect(
      await statuses(['/inspector/../cli.js', '/inspector/..%2fcli.js', '/inspector/api/moment?offset=99']),
    ).toEqual([404]);
    expect(await statuses(['/inspector/api/moment?offset=x', '/inspector/api/events?before=-1'])).toEqual([
      400,
    ]);
    for (const method of ['POST', 'PUT', 'DELETE']) expect(await statuses(PATHS, {}, method)).toEqual([404]);
    expect((await ask('/openapi.json')).text).not.toContain('/inspector');
  });

  it("refuse a foreign Host, a proxy and another site's page, even where cors allows all", async () => {
    const { statuses } = await start({ config: { cors: ['*'] } });
    for (const headers of [
      { host: 'example.com' },
      { host: 'other.localhost' },
      { 'x-forwarded-for': '192.0.2.1' },
      { forwarded: 'for=192.0.2.1' },
      { origin: 'https://example.com' },
      { origin: 'null' },
    ])
      expect([headers, await statuses(PATHS, headers)]).toEqual([headers, [403]]);
  });

  it('refuse a peer beyond loopback, whatever Host it gives', () => {
    const from = (remoteAddress: string) => () =>
      requireLocal({ socket: { remoteAddress }, headers: { host: 'localhost:7340' } } as never);
    for (const peer of ['127.0.0.1', '::1', '::ffff:127.0.0.1']) expect(from(peer)).not.toThrow();
    for (const peer of ['192.0.2.1', '::ffff:192.0.2.1', '::12', undefined])
      expect(from(peer)).toThrow('loopback only');
    expect(['http://0.0.0.0:1', 'http://[::]:1', 'http://192.0.2.1:1'].map(inspectorLink)).toEqual([
      'http://127.0.0.1:1/inspector/',
      'http://[::1]:1/inspector/',
      null,
    ]);
  });

  it('need a token that reads every chain, and show no secret', async () => {
    const tokens = { READ_A: 'secret-reads-a', READ_B: 'secret-reads-b', SUBMIT: 'secret-submits' };
    Object.assign(process.env, tokens);
    onTestEnd(() => Object.keys(tokens).forEach((name) => Reflect.deleteProperty(process.env, name)));
    const chains = {
      main: {},
      a: { readTokenEnv: 'READ_A', submitTokenEnv: 'SUBMIT' },
      b: { readTokenEnv: 'READ_B' },
    };
    const { node, data, ask, statuses } = await start({ config: { chains } });
    await node.chain().submit('a', { wait: 'sealed' });

    for (const token of ['', ...Object.values(tokens)]) {
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      expect(await statuses(QUESTIONS, headers)).toEqual([401]);
      expect((await ask('/inspector/api/overview', headers)).text).toBe('null');
    }

    const admin = { authorization: `Bearer ${node.adminToken}` };
    const { watermarks, actors } = JSON.parse((await ask('/inspector/api/overview', admin)).text);
    const everything = [
      ...PATHS,
      ...actors.map(({ address }) => `/inspector/api/actor?address=${address}`),
      ...Array.from({ length: watermarks.low }, (_, i) => `/inspector/api/moment?offset=${i + 1}`),
    ];
    expect(await statuses(everything, admin)).toEqual([200]);
    const shown = (await Promise.all(everything.map((path) => ask(path, admin))))
      .map(({ text }) => text)
      .join();
    const pem = readFileSync(join(data, 'key.pem'), 'utf8').split('\n')[1];
    const seed = Buffer.from(pem, 'base64').subarray(-32);
    for (const secret of [
      ...Object.values(tokens),
      node.adminToken,
      pem,
      seed.toString('hex'),
      seed.toString('base64'),
    ])
      expect(shown).not.toContain(secret);
  });
});

describe("XState's inspect option", () => {
  it.each([
    ['a function', (next) => next, false],
    ['an observer', (next) => ({ next }), false],
    ['an observer, beside the inspector', (next) => ({ next }), true],
  ])('takes %s, which can serialise what it hears of every actor', async (_, wrap, inspector) => {
    const heard = new Set<string>();
    const next = (seen) => {
      if (seen.type === '@xstate.snapshot') JSON.stringify(seen.snapshot);
      heard.add(`${seen.type} ${seen.actorRef.id}`);
    };
    const { node } = await start({ inspect: wrap(next), http: { port: 0, inspector } });
    await node.chain().submit('a', { wait: 'sealed' });
    const { actors } = node.status();
    expect(actors.map(({ restarts, error }) => [restarts, error])).toEqual(actors.map(() => [0, null]));
    for (const { chain, actor } of actors)
      for (const type of ['actor', 'event', 'snapshot'])
        expect(heard).toContain(`@xstate.${type} ${chain ? `${chain}/` : ''}${actor}`);
  });
});
