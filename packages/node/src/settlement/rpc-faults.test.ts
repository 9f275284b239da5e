import { eventually } from '../../../../test/support/eventually';
import { RPC_API_KEY, type RpcFault } from '../../../../test/support/rpc-proxy';
import { startOnAnvil } from './fixtures/on-anvil';

const FALSE_HASH = `0x${'1'.repeat(64)}`;
const isTag = (which: unknown) => which === 'safe' || which === 'finalized';

test('a post that the RPC fails to take is kept and retried, and each fault shows without the URL', async () => {
  const { anvil, proxy, seal, troubled, status, inFlight, reaches, nonce } = await startOnAnvil({
    pollMs: 1,
  });
  const faults: [RpcFault, string][] = [
    ['cut', 'eth_sendRawTransaction failed: UND_ERR_SOCKET'],
    [502, 'eth_sendRawTransaction failed: HTTP 502'],
    [200, 'eth_sendRawTransaction failed: the answer is not JSON'],
    [
      { error: { code: -32001, message: `quota of ${RPC_API_KEY} at ${proxy.url}` } },
      'failed: quota of *** at ***',
    ],
  ];
  for (const [fault, shown] of faults) {
    proxy.answer = ({ method }, forward) => (method === 'eth_sendRawTransaction' ? fault : forward());
    await seal();
    await troubled(shown);
    expect(status()).toMatchObject({ health: 'running', restarts: 0 });
    proxy.answer = null;
    await inFlight(await nonce());
    await eventually(() => expect(status()?.error).toBeNull());
    await anvil.mine();
  }
  await anvil.mine(4);
  await reaches(4, 4);
  expect(await nonce()).toBe(4);
});

test('an RPC that swallows posts cannot drive their price up without end', async () => {
  const { anvil, proxy, seal, skip, status, state } = await startOnAnvil({ pollMs: 1 });
  proxy.answer = ({ method }, forward) =>
    method === 'eth_sendRawTransaction' ? { result: '0x' } : forward();
  await seal();
  await eventually(async () => {
    await anvil.mine(3);
    skip(30_000);
    expect(status()?.error).toBe('the post with nonce 0 offers 3 times the going price, and is not mined');
  });
  expect(Number(state().posts[0]?.attempt.tip)).toBeLessThan(10e9);
});

test('an RPC that never answers holds up neither sequencing nor a stop', async () => {
  const { proxy, seal, node, chain } = await startOnAnvil();
  const asked = new Promise((resolve) => (proxy.answer = () => (resolve(null), 'hang')));
  await seal();
  await asked;
  await seal(5);
  expect(chain.progress().sealed).toBe(6);
  await node.close();
});

test('a tag that is unresolved, or falls back, is no news', async () => {
  const { anvil, proxy, seal, inFlight, reaches, polled, heads, status } = await startOnAnvil();
  await seal();
  await inFlight(0);
  await anvil.mine(3);
  await reaches(1, 0);
  const answers: RpcFault[] = [
    { error: { code: -32000, message: 'safe block not found' } },
    { error: { code: -39001, message: 'Unknown block' } },
    { result: null },
    { result: await anvil.rpc('eth_getBlockByNumber', '0x0', false) },
  ];
  for (const answer of answers) {
    proxy.answer = ({ params }, forward) => (isTag(params?.[0]) ? answer : forward());
    await polled();
    await anvil.mine();
    await polled();
    expect([heads(), status()?.error]).toEqual([[1, 0], null]);
  }
  proxy.answer = null;
  await reaches(1, 1);
});

test('answers that contradict each other settle nothing', async () => {
  const { anvil, proxy, seal, inFlight, troubled, heads, reaches } = await startOnAnvil({ pollMs: 1 });
  const lies: { tags: object; blocks: object } = { tags: { hash: FALSE_HASH }, blocks: { transactions: [] } };
  proxy.answer = async ({ method, params }, forward) => {
    const answer = await forward();
    if (method !== 'eth_getBlockByNumber') return answer;
    return { result: { ...(answer.result as object), ...(isTag(params[0]) ? lies.tags : lies.blocks) } };
  };
  await seal();
  await inFlight(0);
  await anvil.mine(5);
  await troubled('which does not hold it');
  lies.blocks = {};
  await troubled(`the RPC calls ${FALSE_HASH} safe or finalized`);
  lies.tags = { number: 'soon' };
  await troubled('the answer is malformed');
  expect(heads()).toEqual([0, 0]);
  proxy.answer = null;
  await reaches(1, 1);
});

test('a receipt that comes late, or is of a lost block, causes no second post', async () => {
  const { anvil, proxy, seal, inFlight, polled, pool, state, reaches, nonce } = await startOnAnvil();
  await seal();
  await inFlight(0);
  let receipt: object | null = null;
  proxy.answer = ({ method }, forward) =>
    method === 'eth_getTransactionReceipt' ? { result: receipt } : forward();
  await anvil.mine(5);
  await polled();
  receipt = { blockNumber: '0x5', blockHash: FALSE_HASH };
  await polled();
  expect([await pool(), state().posts[0]?.inclusion]).toEqual([[], null]);
  proxy.answer = null;
  await reaches(1, 1);
  expect(await nonce()).toBe(1);
});

test('a chain without a base fee gets legacy transactions', async () => {
  const { anvil, proxy, seal, inFlight, reaches } = await startOnAnvil();
  proxy.answer = async ({ method }, forward) => {
    const answer = await forward();
    if (method === 'eth_getBlockByNumber') Reflect.deleteProperty(answer.result as object, 'baseFeePerGas');
    return answer;
  };
  await seal();
  expect(await inFlight(0)).toMatchObject({ type: '0x0' });
  await anvil.mine(5);
  await reaches(1, 1);
});
