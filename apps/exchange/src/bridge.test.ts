import { testApp } from 'pawl/testing';
import exchange from './app';
import { DEPOSITED } from './bridge';
import { demoWallet } from './wallet';

const [ADDRESS, SENDER, TO] = ['b1', '5e', 'a0'].map((byte) => `0x${byte.repeat(20)}`);
const BRIDGE = { address: ADDRESS, chainId: 901 };
const PARAMS = { bridge: { chain: 'l1', address: ADDRESS.replaceAll('b', 'B') } };
const word = (value) => BigInt(value).toString(16).padStart(64, '0');

async function openMarket(params = PARAMS, app = exchange) {
  const chain = await testApp(app, { params });
  const wallet = demoWallet('alice', chain.origin);
  const { owner } = wallet;
  return {
    chain,
    owner,
    fromBank: (asset, amount) =>
      chain.deliver({ chain: 'bank', topic: 'deposit', data: { owner, asset, amount } }),
    fromBridge: (amount, { chainId = 901, ...change } = {}) =>
      chain.deliver({
        chain: 'l1',
        origin: ADDRESS,
        topics: [DEPOSITED],
        data: `0x${word(chainId)}${word(SENDER)}${owner}${word(amount)}`,
        ...change,
      }),
    withdraw: (asset, amount, to) => chain.submit(wallet.sign({ type: 'withdraw', asset, amount, to })),
  };
}

const reverted = (reason) => ({ outcome: 'reverted', reason: expect.stringContaining(reason) });

test('a withdrawal through the bridge gets a key of its own, and no log that the bank would pay', async () => {
  const { chain, owner, fromBridge, withdraw } = await openMarket();
  await fromBridge(10);
  await withdraw('base', 3, SENDER);
  expect(await withdraw('base', 4, TO.replaceAll('a', 'A'))).toMatchObject({
    output: { withdrawal: 1 },
    logs: [{ topic: 'payable' }],
  });
  expect(await withdraw('base', 4, TO)).toMatchObject(reverted('the owner has 3'));
  expect(await chain.list('withdrawal/')).toEqual([
    { key: 'withdrawal/0', value: { amount: 3, bridge: BRIDGE, to: SENDER } },
    { key: 'withdrawal/1', value: { amount: 4, bridge: BRIDGE, to: TO } },
  ]);
  expect(await chain.query('account', { owner })).toMatchObject({ base: 3 });
});

test("the bank's money cannot leave through the bridge, nor the bridge's through the bank", async () => {
  const { fromBank, fromBridge, withdraw } = await openMarket();
  expect(await fromBank('base', 5)).toMatchObject(reverted('through the bridge'));
  await fromBank('quote', 5);
  await fromBridge(10);
  expect(await withdraw('quote', 5, TO)).toMatchObject(reverted('No bridge holds the quote'));
  expect(await withdraw('base', 5)).toMatchObject(reverted('through the bridge'));
  expect(await withdraw('quote', 5)).toMatchObject({ logs: [{ topic: 'withdrawal' }] });
});

test("a market of version 1 that has the bank's base pays deposits back, until that base has left", async () => {
  const older = {
    ...exchange,
    version: '1',
    onLog({ data: { owner, amount } }, ctx) {
      ctx.set(`account/${owner}`, { nonce: 0, base: amount, quote: 0 });
      ctx.set('supply/base', amount);
    },
  };
  const { chain, owner, fromBank, fromBridge, withdraw } = await openMarket(PARAMS, older);
  await fromBank('base', 5);
  await chain.upgrade(exchange);
  expect((await fromBridge(10)).output).toEqual({ withdrawal: 0 });
  expect(await chain.get('withdrawal/0')).toEqual({ amount: 10, bridge: BRIDGE, to: SENDER });
  expect(await withdraw('base', 5, TO)).toMatchObject(reverted('No bridge holds the base'));
  await withdraw('base', 5);
  await fromBridge(7);
  expect(await chain.query('account', { owner })).toMatchObject({ base: 7 });
});

test("a deposit is paid back if it would mix with another bridge's, or overflow the supply", async () => {
  const { chain, fromBridge, withdraw } = await openMarket();
  await fromBridge(10);
  await fromBridge(2, { chainId: 902 });
  await fromBridge(Number.MAX_SAFE_INTEGER);
  expect((await chain.list('withdrawal/')).map(({ value }) => value)).toEqual([
    { amount: 2, bridge: { ...BRIDGE, chainId: 902 }, to: SENDER },
    { amount: Number.MAX_SAFE_INTEGER, bridge: BRIDGE, to: SENDER },
  ]);
  await withdraw('base', 10, TO);
  expect(await chain.get('bridge')).toBeNull();
});

test.each([
  ['another contract', PARAMS, { origin: SENDER }, 'not params.bridge'],
  ['another chain', PARAMS, { chain: 'l2' }, 'not params.bridge'],
  ['a bridge that is not configured', {}, {}, 'not params.bridge'],
  ['another event', PARAMS, { topics: [`0x${word(1)}`] }, 'not of a deposit'],
  ['too little data', PARAMS, { data: `0x${word(1)}` }, 'not of a deposit'],
])('a log of %s is no deposit', async (_, params, change, reason) => {
  const { fromBridge } = await openMarket(params);
  expect(await fromBridge(10, change)).toMatchObject(reverted(reason));
});

test.each([[null], [[TO]], [TO.slice(0, -1)], [`0x${'0'.repeat(40)}`]])(
  'a withdrawal to %j is refused',
  async (to) => {
    const { fromBridge, withdraw } = await openMarket();
    await fromBridge(10);
    await expect(withdraw('base', 1, to)).rejects.toThrow('to must be an address');
  },
);
