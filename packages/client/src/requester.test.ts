import { eventually } from '../../../test/support/eventually';
import { chainOf, connect } from './connect';
import { collect, FakeNode, refuse } from './fixtures/fake-node';
import { History } from './fixtures/history';
import { Requester } from './requester';
import { Session } from './session';
import { fetchTransport } from './transport/fetch';

const redirectTo =
  (url) =>
  ({ request }, response) =>
    !!response.writeHead(307, { location: url + request.url }).end();
const breakOff = ({ request }) => !!request.socket.destroy();
const tokensAt = (node) => node.seen.map(({ request }) => request.headers.authorization);
const withFetch = (options) => chainOf(new Session(options, new Requester(options, fetchTransport)));

describe.each([
  ["Node's HTTP client", connect],
  ['fetch', withFetch],
])('over %s, the client', (_, connect) => {
  it('submits and follows', async () => {
    const node = await FakeNode.start(History.of(['a']));
    const chain = connect({ url: `${node.url}/` });
    expect(await chain.submit('b')).toMatchObject({ index: 1 });
    node.history.seal();
    expect((await collect(chain.follow({ to: 2 }))).map((tx) => tx.text())).toEqual(['a', 'b']);
    await eventually(() => expect(node.seen.at(-1).request.socket.destroyed).toBe(true));
  });

  it('waits as long as Retry-After says', async () => {
    const node = await FakeNode.start();
    node.intercept = (_, response) => refuse(response, 'overloaded', { 'retry-after': '7' });
    const abort = new AbortController();
    const chain = connect({ url: node.url, onRetry: ({ code }, delayMs) => abort.abort([code, delayMs]) });
    await expect(chain.info({ signal: abort.signal })).rejects.toEqual(['overloaded', 7000]);
  });

  it('backs off, and throws the last error when its time is up', async () => {
    const node = await FakeNode.start();
    node.intercept = (_, response) => !!response.writeHead(502).end('<html>');
    const delays = [];
    const chain = connect({ url: node.url, retryForMs: 200, onRetry: (_, delayMs) => delays.push(delayMs) });
    await expect(chain.info()).rejects.toMatchObject({
      code: 'unavailable',
      detail: expect.stringContaining('502'),
    });
    expect(delays[0]).toBe(0);
    expect(delays.slice(1).filter((delay) => delay < 50)).toEqual([]);
  });

  it('does not retry a refusal', async () => {
    const node = await FakeNode.start();
    node.intercept = (_, response) => refuse(response, 'unknown_chain');
    await expect(connect({ url: node.url }).submit('a')).rejects.toMatchObject({
      code: 'unknown_chain',
      status: 404,
    });
    expect(node.seen).toHaveLength(1);
  });

  it.each([
    ['hangs up', breakOff],
    ['says nothing', () => true],
    ['stalls in its answer', (_, response) => (response.write('{'), true)],
    ['dies in its answer', (seen, response) => (response.write('{', () => breakOff(seen)), true)],
    ['is unavailable', (_, response) => refuse(response, 'unavailable', { 'retry-after': '60' })],
  ])('fails over from a node that %s', async (_, intercept) => {
    const [bad, good] = [await FakeNode.start(), await FakeNode.start()];
    bad.intercept = intercept;
    await connect({ url: [bad.url, good.url], silenceMs: 300 }).submit('a');
    expect(good.history.bodies).toEqual(['a']);
  });

  it('takes its token to the leader that a given node names, and stays there', async () => {
    const [standby, leader] = [await FakeNode.start(), await FakeNode.start()];
    standby.intercept = redirectTo(leader.url);
    leader.intercept = ({ request }, response) =>
      !request.headers.authorization && refuse(response, 'unauthorized');
    const chain = connect({ url: standby.url, token: 'secret' });
    await chain.submit('a');
    await chain.submit('b');
    expect([leader.history.bodies, standby.seen.length]).toEqual([['a', 'b'], 1]);

    leader.intercept = breakOff;
    standby.intercept = () => false;
    await chain.submit('c');
    expect(standby.history.bodies).toEqual(['c']);
  });

  it('takes its token no further than that leader', async () => {
    const [standby, deposed, third] = [
      await FakeNode.start(),
      await FakeNode.start(),
      await FakeNode.start(),
    ];
    standby.intercept = redirectTo(deposed.url);
    deposed.intercept = ({ request }, response) =>
      !request.headers.authorization && refuse(response, 'unauthorized');
    const chain = connect({ url: standby.url, token: 'secret', retryForMs: 0 });
    await chain.submit('a');
    deposed.intercept = redirectTo(third.url);
    await chain.submit('b').catch(() => {});
    expect(tokensAt(third).filter(Boolean)).toEqual([]);
  });

  it('says so when the URL is not that of a node', async () => {
    const node = await FakeNode.start();
    node.intercept = (_, response) => !!response.end('<html>');
    const chain = connect({ url: node.url, verifierKey: node.history.verifierKey });
    await expect(chain.submit('a')).rejects.toThrow('is this the URL of a Pawl node?');
    await expect(chain.follow().next()).rejects.toThrow('is this the URL of a Pawl node?');
  });
});

describe('the client', () => {
  it('uses the admin token for admin routes alone, under the path of its URL', async () => {
    const node = await FakeNode.start();
    node.intercept = (_, response) => !!response.end('{}');
    const chain = connect({ url: `${node.url}/pawl`, chain: 'x', token: 'user', adminToken: 'admin' });
    await chain.admin.pause();
    await chain.state('a/b?é');
    expect(node.seen.map(({ request }) => request.url)).toEqual([
      '/pawl/v1/admin/chains/x/pause',
      '/pawl/v1/chains/x/state/a%2Fb%3F%C3%A9',
    ]);
    expect(tokensAt(node)).toEqual(['Bearer admin', 'Bearer user']);
  });

  it.each([
    [{ url: 'localhost:1' }, 'looks like http://'],
    [{ url: [] }, 'at least one'],
    [{ url: 'http://a:b@127.0.0.1:1' }, 'no credentials'],
    [{ url: 'http://127.0.0.1:1', token: 'a\nb' }, 'printable ASCII'],
    [{ url: 'http://127.0.0.1:1', verifierKey: '' }, 'has the form'],
  ])('refuses %j before any request', (options, cause) => {
    expect(() => connect(options)).toThrow(cause);
  });
});
