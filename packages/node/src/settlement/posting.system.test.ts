import { ANVIL_ACCOUNTS, startAnvil } from '../../../../test/support/anvil';
import { eventually } from '../../../../test/support/eventually';
import { startTestNode } from '../../../../test/support/node';
import { ACCOUNT, setKey, startOnAnvil } from './fixtures/on-anvil';
import { startSettling } from './fixtures/settling';

const gwei = (amount: number) => `0x${(BigInt(amount) * 10n ** 9n).toString(16)}`;

test('a post holds the block and its checkpoint, and the heads follow the tags', async () => {
  const { anvil, chain, seal, inFlight, polled, heads, reaches, status, nonce } = await startOnAnvil();
  await seal();
  const { input, to } = await inFlight(0);
  const data = Buffer.from(input.slice(2), 'hex');
  expect(to).toBe(ACCOUNT.address);
  expect(data.toString('latin1', 0, 5)).toBe('pawl\x01');
  expect(data.readBigUInt64BE(5)).toBe(1n);
  expect(data.toString('hex', 13, 45)).toBe((await chain.block(1)).hash);
  expect(data.toString('utf8', 45)).toBe(await chain.checkpoint());

  for (const expected of [
    [0, 0],
    [0, 0],
    [1, 0],
    [1, 0],
  ]) {
    await anvil.mine();
    await polled();
    expect(heads()).toEqual(expected);
  }
  await anvil.mine();
  await reaches(1, 1);
  await eventually(() => expect(status()).toMatchObject({ state: 'evm.idle', error: null, restarts: 0 }));
  expect(await nonce()).toBe(1);
});

test('one post is in flight, and the next takes the newest block once the interval is over', async () => {
  const { anvil, seal, inFlight, polled, pool, skip, reaches } = await startOnAnvil({ intervalMs: 600_000 });
  await seal();
  const first = await inFlight(0);
  await seal(3);
  await polled();
  expect(await pool()).toMatchObject([{ hash: first.hash }]);
  await anvil.mine();
  await polled();
  expect(await pool()).toEqual([]);
  skip(600_000);
  await inFlight(1);
  await anvil.mine(5);
  await reaches(4, 4);
});

test('a retired chain needs no key or RPC, and keeps its heads', async () => {
  const { anvil, node, data, seal, inFlight, reaches, settlement } = await startOnAnvil();
  await seal();
  await inFlight(0);
  await anvil.mine(3);
  await reaches(1, 0);
  await node.close();
  setKey('');
  for (const kept of [settlement, { kind: 'evm' } as const]) {
    const retired = await startSettling(
      {},
      { data, config: { chains: { main: { retired: true, settlement: kept } } } },
    );
    expect(retired.heads()).toEqual([1, 0]);
    await expect(retired.chain.settle({ finalized: 1 })).rejects.toMatchObject({ code: 'conflict' });
    await retired.node.close();
  }
});

test('a post is not sent until it is durable, and one that a crash kept from being sent keeps its nonce', async () => {
  const { anvil, proxy, storage, seal, calls, crash, data, settlement, inFlight, node } =
    await startOnAnvil();
  const { journal } = node.log;
  let high = Infinity;
  proxy.answer = async ({ method }, forward) => {
    if (method === 'eth_sendRawTransaction') return 'cut';
    if (method === 'eth_estimateGas') {
      await journal.settled();
      storage.hold();
      high = journal.high;
    }
    return forward();
  };
  await seal();
  await eventually(() => expect(journal.high).toBeGreaterThan(high));
  await anvil.mine();
  await anvil.height();
  expect(calls('eth_sendRawTransaction')).toEqual([]);
  storage.release();
  await eventually(() => expect(calls('eth_sendRawTransaction')).not.toEqual([]));
  await crash();

  proxy.answer = null;
  const second = await startSettling(settlement, { data });
  await second.seal();
  await inFlight(0);
  expect(new Set(calls('eth_sendRawTransaction').map(({ params }) => params[0])).size).toBe(1);
});

test('a post that the pool forgets is sent again', async () => {
  const { anvil, seal, inFlight } = await startOnAnvil();
  await seal();
  const { hash } = await inFlight(0);
  await anvil.rpc('anvil_dropTransaction', hash);
  expect(await inFlight(0)).toMatchObject({ hash });
});

test('a post below the base fee is priced again, up to the cap', async () => {
  const { anvil, seal, inFlight, troubled, reaches, nonce, status } = await startOnAnvil({ maxFeeGwei: 500 });
  await seal();
  await inFlight(0);
  await anvil.rpc('anvil_setNextBlockBaseFeePerGas', gwei(900));
  await anvil.mine();
  await troubled('settlement.maxFeeGwei is 500');
  await anvil.rpc('anvil_setNextBlockBaseFeePerGas', gwei(300));
  await anvil.mine();
  await eventually(async () => expect((await inFlight(0)).maxFeePerGas).toBe(gwei(500)));
  await anvil.mine(5);
  await reaches(1, 1);
  expect(await nonce()).toBe(1);
  await eventually(() => expect(status()?.error).toBeNull());
});

test('a post that is passed over for long is priced again, and counts if the older one is mined', async () => {
  const { anvil, proxy, seal, calls, state, skip, reaches, nonce } = await startOnAnvil();
  proxy.answer = ({ method }, forward) =>
    method === 'eth_sendRawTransaction' ? { result: '0x' } : forward();
  await seal();
  await eventually(() => expect(calls('eth_sendRawTransaction')).not.toEqual([]));
  const { raw: older, tip } = state().posts[0]?.attempt ?? {};
  await anvil.mine(3);
  skip(30_000);
  await eventually(() => expect(Number(state().posts[0]?.attempt.tip)).toBeGreaterThan(Number(tip) * 1.1));
  await anvil.rpc('eth_sendRawTransaction', older);
  await anvil.mine(5);
  await reaches(1, 1);
  expect(await nonce()).toBe(1);
});

test('a reorganisation lowers safe to the last post that stands, and the lost ones are posted again', async () => {
  const { anvil, seal, inFlight, reaches, nonce } = await startOnAnvil();
  const hashes = [];
  for (const each of [0, 1, 2]) {
    await seal();
    hashes.push((await inFlight(each)).hash);
    await anvil.mine();
  }
  await anvil.mine();
  await reaches(2, 0);
  await anvil.reorg(3);
  await reaches(1, 0);
  for (const each of [1, 2]) {
    expect((await inFlight(each)).hash).toBe(hashes[each]);
    await anvil.mine();
  }
  await anvil.mine(4);
  await reaches(3, 3);
  expect(await nonce()).toBe(3);
});

test('a shorter chain is no reorganisation until a hash differs', async () => {
  const { anvil, seal, inFlight, reaches, troubled, heads } = await startOnAnvil();
  await anvil.mine();
  await seal();
  await inFlight(0);
  await anvil.mine(3);
  await reaches(1, 0);
  await anvil.rollback(4);
  await troubled('the RPC is behind');
  expect(heads()).toEqual([1, 0]);
  await inFlight(0);
  await anvil.mine();
  await reaches(0, 0);
  await anvil.mine(4);
  await reaches(1, 1);
});

test('a nonce that someone else spent shows in status, and the block is posted with the next', async () => {
  const { anvil, proxy, seal, calls, polled, pool, skip, troubled, inFlight, reaches } = await startOnAnvil({
    intervalMs: 600_000,
  });
  proxy.answer = ({ method }, forward) =>
    method === 'eth_sendRawTransaction' ? { result: '0x' } : forward();
  await seal();
  await eventually(() => expect(calls('eth_sendRawTransaction')).not.toEqual([]));
  await anvil.rpc('eth_sendTransaction', { from: ACCOUNT.address, to: ACCOUNT.address });
  await anvil.mine();
  await polled();
  proxy.answer = null;
  skip(10_000);
  await troubled('is the key used elsewhere?');
  expect(await pool()).toEqual([]);
  skip(600_000);
  await inFlight(1);
  await anvil.mine(5);
  await reaches(1, 1);
});

test('an account without enough funds shows in status, and posts once it has them', async () => {
  const { anvil, seal, troubled, inFlight, state } = await startOnAnvil();
  await anvil.rpc('anvil_setBalance', ACCOUNT.address, '0x0');
  await seal();
  await troubled(`${ACCOUNT.address} has no funds on chain 901`);
  await anvil.rpc('anvil_setBalance', ACCOUNT.address, '0x5');
  await troubled(`${ACCOUNT.address} has 5 wei on chain 901, and a post needs up to`);
  expect(state().posts).toEqual([]);
  await anvil.rpc('anvil_setBalance', ACCOUNT.address, gwei(1e9));
  await inFlight(0);
});

test('another chain id holds settlement until the config names it', async () => {
  const { proxy, seal, inFlight, troubled, crash, data, settlement } = await startOnAnvil();
  await seal();
  await inFlight(0);
  const other = await startAnvil({ chainId: 902 });
  proxy.target = other.url;
  await troubled(
    'the RPC serves chain 902, and this chain settles on 901; to move, set settlement.chainId to 902',
  );
  await crash();

  const mistaken = await startSettling({ ...settlement, chainId: 903 }, { data });
  await eventually(() => expect(mistaken.status()?.error).toContain('settlement.chainId is 903'));
  await mistaken.crash();

  const moved = await startSettling({ ...settlement, chainId: 902 }, { data });
  await eventually(async () => {
    await other.mine();
    expect(moved.heads()).toEqual([1, 1]);
  });
});

test('a chain that was reset is not posted to, and a new key goes on from the finalized block', async () => {
  const { anvil, proxy, seal, inFlight, reaches, troubled, crash, data, settlement } = await startOnAnvil();
  await seal();
  await inFlight(0);
  await anvil.mine(5);
  await reaches(1, 1);
  const reset = await startAnvil();
  proxy.target = reset.url;
  await seal();
  await troubled('it is behind, or its chain was reset');
  await crash();

  setKey(ANVIL_ACCOUNTS[1].key.slice(2));
  const second = await startSettling(settlement, { data });
  expect(second.heads()).toEqual([1, 1]);
  await eventually(async () => {
    await reset.mine();
    expect(second.heads()).toEqual([2, 2]);
  });
});

describe('the node does not start', () => {
  // Nothing is ever asked of it.
  const settlement = { kind: 'evm', rpc: 'http://127.0.0.1:1', keyEnv: 'SETTLE_KEY' } as const;

  test('if two chains share a key', async () => {
    setKey(ACCOUNT.key);
    setKey(ACCOUNT.key.slice(2), 'SAME_KEY');
    const chains = { a: { settlement }, b: { settlement: { ...settlement, keyEnv: 'SAME_KEY' } } };
    await expect(startTestNode({ config: { chains } })).rejects.toThrow(
      `The chains "a" and "b" both settle from ${ACCOUNT.address}`,
    );
  });

  test.each([
    ['unset', '', 'SETTLE_KEY, which is not set'],
    ['cut short', ACCOUNT.key.slice(0, -2), 'must hold a secp256k1 private key'],
    ['beyond the curve', 'f'.repeat(64), 'must hold a secp256k1 private key'],
  ])('if the key is %s', async (_, key, message) => {
    setKey(key);
    const error = await startSettling(settlement).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'ConfigError', message: expect.stringContaining(message) });
    expect(error.message).not.toMatch(/[0-9a-f]{16}/);
  });

  test('if the key is written where its variable belongs, and does not repeat it', async () => {
    await expect(startSettling({ ...settlement, keyEnv: ACCOUNT.key.slice(2) })).rejects.toThrow(
      /^config: chains.main.settlement.keyEnv must be the name of an environment variable, not the key$/,
    );
  });
});
