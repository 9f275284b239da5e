import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { ADMIN_TOKEN, PATIENCE_MS, TestCluster, type ClusterNode } from './support/cluster';
import { deployContract } from './support/contract';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { startRpcProxy, type RpcProxy } from './support/rpc-proxy';

jest.setTimeout(240_000);

const [{ key, address }] = ANVIL_ACCOUNTS;
const soon = (attempt: () => Promise<unknown>) => eventually(attempt, PATIENCE_MS);
const postsOf = ({ requests }: RpcProxy) =>
  requests.filter(({ method }) => method === 'eth_sendRawTransaction').map(({ params }) => params[0]);

function rpc({ url }: ClusterNode, method: string, params: unknown[] = [], init: RequestInit = {}) {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: `supervisor_${method}`, params });
  return fetch(`${url}/rpc`, { method: 'POST', body, ...init });
}

const supervisorTip = async (node: ClusterNode) =>
  (await (await rpc(node, 'localUnsafe', ['902'])).json()).result.hash;

it('lets only the leader settle and follow, and a new one take up its post and a reorg that it missed', async () => {
  const [l1, l2] = await Promise.all([startAnvil(), startAnvil({ chainId: 902 })]);
  await Promise.all([l1.mine(4), l2.mine(6)]);
  const tipOfL2 = async () => (await l2.rpc<{ hash: string }>('eth_getBlockByNumber', 'latest', false)).hash;
  const cluster = new TestCluster(await startEtcd({ size: 1 }));
  async function startOne() {
    const [settling, following] = await Promise.all([startRpcProxy(l1.url), startRpcProxy(l2.url)]);
    const settlement = { kind: 'evm', rpc: settling.url, keyEnv: 'SETTLE_KEY', pollMs: 50 } as const;
    const node = await cluster.add({
      chains: { main: { settlement, block: { timeMs: 10 } } },
      follow: { l2: { rpc: following.url, chainId: 902, startBlock: 0, pollMs: 50 } },
    });
    return { node: await node.start({ env: { SETTLE_KEY: key } }), settling, following };
  }
  const first = await startOne();
  const second = await startOne();

  // The kill comes at the worst moment: anvil has the post, and the leader never hears so.
  const posted = new Promise((resolve) => {
    first.settling.answer = async ({ method }, forward) => {
      const answer = await forward();
      return method === 'eth_sendRawTransaction' ? (resolve(null), 'hang') : answer;
    };
  });
  const oldTip = await tipOfL2();
  await soon(async () => expect(await supervisorTip(second.node)).toBe(oldTip));
  const chain = cluster.client();
  const { id } = await chain.submit('hello');
  await posted;
  expect([second.settling.requests, second.following.requests]).toEqual([[], []]);
  await first.node.stop();
  await l2.rollback(1);
  await l2.rpc('evm_mine', 1_800_000_000);
  const newTip = await tipOfL2();
  expect(newTip).not.toBe(oldTip);

  await cluster.leader();
  await soon(async () => expect(second.settling.requests).not.toEqual([]));
  await l1.mine(5);
  await soon(async () => expect((await chain.tx(id)).status).toBe('finalized'));
  expect(new Set([...postsOf(first.settling), ...postsOf(second.settling)]).size).toBe(1);
  expect(await l1.rpc('eth_getTransactionCount', address, 'pending')).toBe('0x1');

  // The old leader comes back as a standby, and learns all this without an RPC.
  const calls = () => first.settling.requests.length + first.following.requests.length;
  const before = calls();
  await first.node.start({ env: { SETTLE_KEY: key } });
  await soon(async () => expect(await supervisorTip(first.node)).toBe(newTip));
  await soon(async () => expect((await first.node.client().tx(id)).status).toBe('finalized'));
  expect(calls()).toBe(before);
});

it("has a new leader take up the last one's post to a contract, and extend the same log", async () => {
  const l1 = await startAnvil();
  const contract = await deployContract(l1);
  await l1.mine(4);
  const cluster = new TestCluster(await startEtcd({ size: 1 }));
  async function startOne() {
    const proxy = await startRpcProxy(l1.url);
    const settlement = {
      kind: 'evm',
      rpc: proxy.url,
      keyEnv: 'SETTLE_KEY',
      contract: contract.address,
      pollMs: 50,
    } as const;
    const node = await cluster.add({ chains: { main: { settlement, block: { timeMs: 10 } } } });
    return { node: await node.start({ env: { SETTLE_KEY: key } }), proxy };
  }
  const first = await startOne();
  const second = await startOne();
  const chain = cluster.client();
  const mineUntil = (check: () => Promise<unknown>) => soon(() => l1.mine().then(check));
  await mineUntil(async () => expect(await contract.call('size')).toBe(1n));

  // The kill comes at the worst moment: anvil has the post, and the leader never hears so.
  const sentBefore = new Set(postsOf(first.proxy));
  const posted = new Promise((resolve) => {
    first.proxy.answer = async ({ method, params }, forward) => {
      const answer = await forward();
      return method === 'eth_sendRawTransaction' && !sentBefore.has(params[0])
        ? (resolve(null), 'hang')
        : answer;
    };
  });
  await chain.submit('before');
  await posted;
  await first.node.stop();
  await cluster.leader();
  const { id } = await chain.submit('after', { wait: 'sealed' });
  await soon(async () => expect(postsOf(second.proxy)).toContain(postsOf(first.proxy).at(-1)));

  await mineUntil(async () => expect((await chain.tx(id)).status).toBe('finalized'));
  expect(await contract.call('size')).toBe(3n);
  expect(await l1.rpc('eth_getTransactionCount', address, 'pending')).toBe('0x3');
});

it('sends a question about an unfetched block to the leader, and gives no verdict while out of touch', async () => {
  const l2 = await startAnvil({ chainId: 902 });
  await l2.mine(6);
  const { hash } = await l2.rpc<{ hash: string }>('eth_getBlockByNumber', '0x1', false);
  const follow = { l2: { rpc: l2.url, chainId: 902, startBlock: 2, pollMs: 50 } };
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { chains: {}, follow });
  const leader = await (await cluster.add()).start();
  const standby = await (await cluster.add({ cluster: { leaseSeconds: 2 } })).start();
  await soon(() => supervisorTip(standby));
  const check = (init: RequestInit = { redirect: 'manual' }) =>
    rpc(standby, 'checkBlock', ['902', hash, '0x1'], init);

  const { status, headers } = await check();
  expect([status, headers.get('location')]).toEqual([307, `${leader.url}/rpc`]);
  const withToken = await check({ headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  expect((await withToken.json()).error).toMatchObject({
    code: -32002,
    message: expect.stringContaining(leader.url),
  });
  const forwarder = await (await cluster.add({ cluster: { forwardWrites: true } })).start();
  await soon(() => supervisorTip(forwarder));
  const forwarded = await rpc(forwarder, 'checkBlock', ['902', hash, '0x1'], {
    redirect: 'manual',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  expect(await forwarded.json()).toMatchObject({ result: 'finalized' });
  expect(await (await fetch(`${forwarder.url}/metrics`)).text()).toContain(
    'writes_total{outcome="answered"} 1',
  );
  expect(await (await check({})).json()).toMatchObject({ result: 'finalized' });
  expect((await check()).status).toBe(200);

  standby.cutOff();
  expect((await check()).status).toBe(503);
});

it('tells of a standby that would settle by the clock or lacks its key, and keeps the latter from leading', async () => {
  const l1 = await startAnvil();
  const settlement = { kind: 'evm', rpc: l1.url, keyEnv: 'SETTLE_KEY' } as const;
  const cluster = new TestCluster(await startEtcd({ size: 1 }), { chains: { main: { settlement } } });
  const leader = await (await cluster.add()).start({ env: { SETTLE_KEY: key } });
  const [keyless, local] = await Promise.all([
    (await cluster.add()).start(),
    (await cluster.add({ chains: { main: {} } })).start(),
  ]);
  await soon(async () => expect(await local.trouble()).toMatch(/"main" has local settlement here/));
  await soon(async () => expect(await keyless.trouble()).toMatch(/cannot lead: .*SETTLE_KEY/));
  expect(await leader.trouble()).toBeNull();

  await local.stop();
  await leader.stop('SIGTERM');
  await soon(async () =>
    expect((await keyless.status()).cluster).toMatchObject({ role: 'standby', leader: null }),
  );
  await leader.start({ env: { SETTLE_KEY: key } });
  expect(await cluster.leader()).toBe(leader);
  expect(await keyless.get('/v1/chains/main')).toMatchObject({ size: 0 });
});
