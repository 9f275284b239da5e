// A node with HTTP that follows anvil through an RPC that misbehaves.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startNode } from 'pawl';
import { keccak256 } from 'viem/utils';
import { EMITTER_CODE, startAnvil } from './support/anvil';
import { scratchDirectory, onTestEnd } from './support/cleanup';
import { eventually } from './support/eventually';
import { word } from './support/fake-evm';
import { headNumbers, headsReach, monitorOf } from './support/following';
import { runPawl } from './support/process';
import { RPC_API_KEY, startRpcProxy, type RpcAnswer, type RpcProxy } from './support/rpc-proxy';

const EMITTER = `0x${'e1'.repeat(20)}`;
const hex = (number: number) => `0x${number.toString(16)}`;

async function followAnvil(follow: object = {}) {
  const anvil = await startAnvil();
  await anvil.rpc('anvil_setCode', EMITTER, EMITTER_CODE);
  const proxy = await startRpcProxy(anvil.url);
  const data = scratchDirectory();
  const logged: string[] = [];
  const note = (...line: unknown[]) => void logged.push(JSON.stringify(line));
  async function start() {
    const node = await startNode({
      data,
      http: { port: 0 },
      logger: { debug: note, info: note, warn: note, error: note },
      config: { follow: { l2: { rpc: proxy.url, chainId: 901, startBlock: 0, pollMs: 10, ...follow } } },
    });
    onTestEnd(() => node.close());
    return { node, l2: node.chain('l2') };
  }
  async function mineLogs(count = 2) {
    for (let i = 0; i < count; i++) await anvil.send(EMITTER, word(i));
    await anvil.mine();
  }
  return { anvil, proxy, data, logged, start, mineLogs };
}

type Answer = NonNullable<RpcProxy['answer']>;
/** Changes the results of one method. */
const rewrite =
  (method: string, change: (result: never) => unknown): Answer =>
  async (request, forward) =>
    request.method === method ? { result: change((await forward()).result as never) } : forward();
/** Changes the block's receipts, on a node that has no other way to its logs. */
const rewriteReceipts =
  (change: (receipts: { logs: object[] }[]) => unknown): Answer =>
  (request, forward) =>
    ['eth_getLogs', 'eth_getTransactionReceipt'].includes(request.method)
      ? { error: { code: -32000, message: 'turned off' } }
      : rewrite('eth_getBlockReceipts', change)(request, forward);
const rewriteLogs = (change: (log: object) => object): Answer =>
  rewriteReceipts((receipts) => receipts.map((receipt) => ({ ...receipt, logs: receipt.logs.map(change) })));

test('an RPC that is down or lying holds only its chain, shows in status, and never shows its URL', async () => {
  const { anvil, proxy, data, logged, start, mineLogs } = await followAnvil();
  const other = await startAnvil({ chainId: 902 });
  await other.rpc('anvil_mine', 20);
  const { node, l2 } = await start();
  await headsReach(l2, [0, 0, 0]);
  const otherChain: Answer = async (request) => ({
    result: await other.rpc(request.method, ...request.params),
  });

  let height = 0;
  const faults: [Answer, RegExp][] = [
    [() => 'cut', /failed: \w+/],
    [() => 503, /HTTP 503/],
    [
      () => ({ error: { code: -32001, message: `bad key ${RPC_API_KEY} at ${proxy.url}\u001b[2J` } }),
      /bad key \*\*\* at \*\*\*\\u001b/,
    ],
    [() => ({ error: 'out of credit' as never }), /failed: out of credit/],
    [() => ({}), /not JSON-RPC/],
    [() => ({ result: 'nonsense' }), /malformed/],
    [otherChain, /serves chain 902, not chain 901/],
    [rewriteReceipts(() => null), /does not know the block/],
    [rewriteReceipts((receipts) => receipts.slice(1)), /leaves out a receipt/],
    [rewriteReceipts((receipts) => receipts.map((receipt) => ({ ...receipt, logs: [] }))), /bloom filter/],
    [rewriteLogs((log) => ({ ...log, blockHash: word(1) })), /another block's log/],
  ];
  for (const [fault, error] of faults) {
    proxy.answer = fault;
    await mineLogs();
    await eventually(() =>
      expect(monitorOf(node, 'l2')).toMatchObject({ health: 'running', error: expect.stringMatching(error) }),
    );
    expect((await headNumbers(l2)).local[0]).toBe(height);
    expect(await node.chain('main').submit(String(height))).toMatchObject({ index: height });
    proxy.answer = null;
    height++;
    await headsReach(l2, [height, Math.max(0, height - 2), Math.max(0, height - 4)]);
    await eventually(() => expect(monitorOf(node, 'l2')?.error).toBeNull());
  }

  const { logs } = (await (await fetch(`${node.url}/v1/chains/l2/logs?topic=${word(1)}`)).json()) as {
    logs: unknown[];
  };
  expect(logs).toEqual(
    faults.map((_, i) => ({ block: i + 1, logIndex: 1, origin: EMITTER, topics: [word(1)], data: '0x' })),
  );
  expect(await anvil.height()).toBe(faults.length);
  await node.close();
  const files = readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const written = [
    ...logged,
    ...files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')),
  ].join();
  expect(written).toContain('bloom filter');
  expect(written).not.toContain(RPC_API_KEY);
});

test('a monitor that halts fails readiness and `pawl status`, while sequencing goes on', async () => {
  const { anvil, start, mineLogs } = await followAnvil();
  await mineLogs(1);
  await anvil.mine(4);
  const { node, l2 } = await start();
  await headsReach(l2, [5, 3, 1]);
  expect((await fetch(`${node.url}/readyz`)).status).toBe(200);
  await anvil.reorg(5);
  await eventually(() => expect(monitorOf(node, 'l2')?.state).toBe('halted'));
  expect(await (await fetch(`${node.url}/readyz`)).json()).toMatchObject({
    status: 503,
    detail: expect.stringContaining('the chain-monitor of "l2" failed'),
  });
  expect(await runPawl(['status', '--url', String(node.url)])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('block 1 is finalized as'),
  });
  expect(await node.chain('main').submit('one')).toMatchObject({ index: 0 });
});

test('an RPC that hangs holds up neither the start nor the stop', async () => {
  const { proxy, start } = await followAnvil();
  proxy.answer = () => 'hang';
  const { node, l2 } = await start();
  await eventually(() => expect(proxy.requests).not.toEqual([]));
  expect(await node.chain('main').submit('one', { wait: 'safe' })).toMatchObject({ status: 'safe' });
  expect((await l2.heads()).localUnsafe).toBeNull();
  await node.close();
  expect(proxy.requests).toMatchObject([{ method: 'eth_chainId' }]);
});

test('a tag that is unresolved, as geth, Besu or reth says it, is no news', async () => {
  const { anvil, proxy, start } = await followAnvil();
  const unresolved =
    (answer: RpcAnswer): Answer =>
    ({ params: [at] }, forward) =>
      at === 'safe' || at === 'finalized' ? answer : forward();
  const { node, l2 } = await start();
  for (const answer of [
    { error: { code: -32000, message: 'safe block not found' } },
    { error: { code: -39001, message: 'Unknown block' } },
    { result: null },
  ]) {
    proxy.answer = unresolved(answer);
    const asked = proxy.requests.length;
    // A poll that began before the change may still see the real tags.
    await eventually(() => expect(proxy.requests.length).toBeGreaterThan(asked + 8));
    await anvil.mine(3);
    await headsReach(l2, [await anvil.height(), 0, 0]);
    expect(monitorOf(node, 'l2')?.error).toBeNull();
  }
});

test('a node without eth_getBlockReceipts is asked for logs by block hash, whatever it says of `removed`', async () => {
  const { proxy, start, mineLogs } = await followAnvil();
  const getLogs = rewrite('eth_getLogs', (logs: object[]) =>
    logs.map((log) => ({ ...log, removed: true })).reverse(),
  );
  proxy.answer = (request, forward) =>
    request.method === 'eth_getBlockReceipts'
      ? { error: { code: -32601, message: 'no such method' } }
      : getLogs(request, forward);
  await mineLogs();
  const { l2 } = await start();
  await headsReach(l2, [1, 0, 0]);
  expect((await l2.logs()).logs).toMatchObject([{ topics: [word(0)] }, { topics: [word(1)] }]);
  expect(proxy.requests.filter(({ method }) => method === 'eth_getBlockReceipts')).toHaveLength(1);
});

test('catch-up has many blocks on their way, and fewer for a node that limits its callers', async () => {
  const { anvil, proxy, start } = await followAnvil();
  await anvil.rpc('anvil_mine', 40);
  const calls = { open: 0, most: 0 };
  proxy.answer = async (_, forward) => {
    calls.most = Math.max(calls.most, ++calls.open);
    const answer = calls.open > 4 ? 429 : await forward();
    await new Promise((resolve) => setTimeout(resolve, 5));
    calls.open--;
    return answer;
  };
  const { l2 } = await start();
  await headsReach(l2, [40, 38, 36]);
  expect(calls.most).toBeGreaterThan(4);
});

describe('POST /rpc', () => {
  async function supervisor(follow?: object) {
    const { anvil, start, mineLogs } = await followAnvil(follow);
    await mineLogs(1);
    await anvil.mine();
    const { node, l2 } = await start();
    await eventually(async () => expect((await l2.heads()).crossUnsafe?.number).toBe(2));
    const post = (body: unknown, headers = {}) =>
      fetch(`${node.url}/rpc`, {
        method: 'POST',
        headers,
        body: typeof body === 'string' ? body : JSON.stringify(body),
      });
    /** The result, or else the error's code. */
    async function call(method: string, ...params: unknown[]) {
      const answer = (await (
        await post({ jsonrpc: '2.0', id: 7, method: `supervisor_${method}`, params })
      ).json()) as { id: number; result: unknown; error?: { code: number } };
      expect(answer.id).toBe(7);
      return answer.error?.code ?? answer.result;
    }
    const block = (number: number) =>
      anvil.rpc<{ hash: string; parentHash: string; timestamp: string }>(
        'eth_getBlockByNumber',
        hex(number),
        false,
      );
    const identifier = {
      origin: EMITTER,
      blockNumber: '0x1',
      logIndex: '0x0',
      timestamp: (await block(1)).timestamp,
      chainID: hex(901),
    };
    return { anvil, l2, post, call, block, identifier, payloadHash: keccak256(word(0) as `0x${string}`) };
  }

  test('says how safe a message or a block is, and what is invalid, future, in conflict or unknown', async () => {
    const { anvil, l2, call, block, identifier, payloadHash } = await supervisor();
    const check = (change: object) => call('checkMessage', { ...identifier, ...change }, payloadHash);
    const messages = [{ identifier, payloadHash }];
    expect(await check({})).toBe('cross-unsafe');
    expect(await call('checkMessages', messages, 'cross-unsafe')).toBeNull();
    expect(await call('checkMessages', messages, 'safe')).toBe(-321401);
    expect(await call('checkMessages', [...messages, { identifier, payloadHash: word(1) }], 'unsafe')).toBe(
      -320600,
    );
    expect(await check({ logIndex: `0x1${'0'.repeat(63)}` })).toBe('invalid');
    expect(await check({ blockNumber: '0x9', timestamp: '0xffffffff' })).toBe(-321401);
    expect(await check({ blockNumber: '0x9', timestamp: '0x1' })).toBe(-320600);
    expect(await check({ chainID: '0x1' })).toBe(-320501);
    expect(await check({ blockNumber: 1 })).toBe(-32602);

    await anvil.mine(3);
    await headsReach(l2, [5, 3, 1]);
    const levels = [];
    for (const number of [1, 2, 5])
      levels.push(await call('checkBlock', hex(901), (await block(number)).hash, hex(number)));
    expect(levels).toEqual(['finalized', 'safe', 'cross-unsafe']);
    expect(await call('checkBlock', hex(901), word(1), '0x1')).toBe('invalid');
    expect(await call('checkBlock', hex(901), word(1), '0x6')).toBe(-321401);

    const [tip, final] = [await block(5), await block(1)];
    expect(await call('localUnsafe', hex(901))).toEqual({ number: 5, hash: tip.hash });
    expect(await call('finalized', '901')).toEqual({ number: 1, hash: final.hash });
    expect(await call('syncStatus')).toMatchObject({
      minSyncedL1: { hash: word(0), number: 0, parentHash: word(0), timestamp: 0 },
      finalizedTimestamp: Number(final.timestamp),
      chains: { 901: { localUnsafe: { number: 5, parentHash: tip.parentHash }, safe: { number: 3 } } },
    });
  });

  test('fetches a source from before the anchor', async () => {
    const { call, identifier, payloadHash } = await supervisor({ startBlock: 2 });
    expect(await call('checkMessage', identifier, payloadHash)).toBe('finalized');
  });

  test('takes batches and notifications, and answers what is not JSON-RPC as the specification says', async () => {
    const { post } = await supervisor();
    const request = { jsonrpc: '2.0', method: 'supervisor_syncStatus' };
    expect(
      await (
        await post([{ ...request, id: 'a' }, request, 5, { ...request, id: 2, method: 'toString' }])
      ).json(),
    ).toMatchObject([
      { id: 'a', result: {} },
      { id: null, error: { code: -32600 } },
      { id: 2, error: { code: -32601 } },
    ]);
    expect((await post(request)).status).toBe(204);
    expect(await (await post('{')).json()).toMatchObject({ error: { code: -32700 } });
    for (const length of [0, 101])
      expect(await (await post(Array(length).fill(request))).json()).toMatchObject({
        error: { code: -32600 },
      });
  });

  test('tells of a guarded chain only to its token', async () => {
    process.env.L2_TOKEN = 'for-readers';
    onTestEnd(() => delete process.env.L2_TOKEN);
    const { post, call } = await supervisor({ readTokenEnv: 'L2_TOKEN' });
    const request = { jsonrpc: '2.0', id: 1, method: 'supervisor_localUnsafe', params: [hex(901)] };
    expect((await post(request)).status).toBe(401);
    expect(await call('syncStatus')).toEqual({
      minSyncedL1: expect.anything(),
      safeTimestamp: 0,
      finalizedTimestamp: 0,
      chains: {},
    });
    expect(await (await post(request, { authorization: 'Bearer for-readers' })).json()).toMatchObject({
      result: { number: 2 },
    });
  });
});
