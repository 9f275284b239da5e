import { testApp } from 'pawl/testing';
import { encodeAbiParameters, parseAbiParameters, toEventSelector } from 'viem';
import ledger from './app';
import { ledgerId } from './claim';
import { demoWallet } from './wallet';

const [alice, bob] = [demoWallet('alice'), demoWallet('bob')];
const VAULT = '0x00000000000000000000000000000000000000AB';

const start = (chain: string, peers: string[]) =>
  testApp(ledger, {
    chain,
    params: {
      peers,
      vaults: { l1: { address: VAULT, startBlock: 7 } },
      balances: { [alice.account]: '100' },
    },
  });

describe('a transfer to another ledger', () => {
  const source = { chain: 'east', block: 1, logIndex: 0 };
  const toWest = { origin: 'pawl.test/east', to: bob.account, toChain: 'west', amount: '30', nonce: 0 };

  async function send(transfer = alice.transfer(toWest)) {
    const east = await start('east', ['west']);
    const receipt = await east.submit(transfer);
    return { east, receipt, log: receipt.logs[0] ?? { topic: 'none', data: null } };
  }

  test('leaves one ledger and is paid once on the other', async () => {
    const { east, log } = await send();
    expect(await east.list('balance/')).toEqual([{ key: `balance/${alice.account}`, value: '70' }]);
    const west = await start('west', ['east']);
    expect(await west.submit({ claim: source })).toMatchObject({ code: 'not_yet' });
    west.addLog(source, log);
    expect(await west.submit({ claim: source, attempt: 1 })).toMatchObject({
      output: { to: bob.account, amount: '30' },
    });
    expect(await west.submit({ claim: source, attempt: 2 })).toMatchObject({
      reason: 'Already claimed, by transaction 1',
    });
    expect(await west.get(`balance/${bob.account}`)).toBe('30');
  });

  test('is paid by the inbox, and then by no claim', async () => {
    const west = await start('west', ['east']);
    const { topic, data } = (await send()).log;
    expect((await west.deliver({ ...source, topic, data })).output).toEqual({
      to: bob.account,
      amount: '30',
    });
    expect((await west.submit({ claim: source })).reason).toBe('Already claimed, by the inbox');
  });

  test('that was relayed before the ledger had an inbox is not paid again', async () => {
    const before = { ...ledger, version: '1', onLog: undefined };
    const west = await testApp(before, { chain: 'west', params: { peers: ['east'] } });
    const { topic, data } = (await send()).log;
    west.addLog(source, { topic, data });
    await west.submit({ claim: source });
    await west.upgrade(ledger);
    expect((await west.deliver({ ...source, topic, data })).reason).toBe('Already claimed, by transaction 0');
    expect(await west.get(`balance/${bob.account}`)).toBe('30');
  });

  test.each([
    ['a third ledger', 'north', ['east'], 'The money was sent to west, and this is north'],
    ['a ledger that does not trust the sender', 'west', [], 'This ledger takes no money from east'],
  ])('is not paid by %s', async (_, name, peers, reason) => {
    const other = await start(name, peers);
    other.addLog(source, (await send()).log);
    expect(await other.submit({ claim: source })).toMatchObject({ reason });
  });

  test('is not made of a transfer that stayed at home', async () => {
    const west = await start('west', ['east']);
    west.addLog(source, (await send(alice.transfer({ ...toWest, toChain: undefined }))).log);
    expect((await west.submit({ claim: source })).reason).toContain('not of money sent');
  });

  test('bounces if that ledger is no peer', async () => {
    const { east, receipt } = await send(alice.transfer({ ...toWest, toChain: 'wets' }));
    expect(receipt.reason).toBe('This ledger sends no money to wets');
    expect(await east.get(`balance/${alice.account}`)).toBe('100');
  });

  test.each(['north', undefined])('cannot have its destination changed to %s', async (toChain) => {
    await expect(send({ ...alice.transfer(toWest), toChain })).rejects.toThrow(
      "signature is not the sender's",
    );
  });
});

describe('a deposit', () => {
  const source = { chain: 'l1', block: 7, logIndex: 2 };
  const depositData = (origin: string) =>
    encodeAbiParameters(parseAbiParameters('bytes32, bytes32, uint256'), [
      `0x${ledgerId(origin)}`,
      `0x${bob.account}`,
      10n ** 30n,
    ]);
  const deposit = {
    origin: VAULT.toLowerCase(),
    topics: [toEventSelector('Deposited(bytes32 ledger, bytes32 account, uint256 amount)')],
    data: depositData('pawl.test/main'),
  };

  test('is paid once, however the claim is written', async () => {
    const chain = await start('main', []);
    chain.addLog(source, deposit);
    expect((await chain.submit({ claim: source })).outcome).toBe('succeeded');
    const again = await chain.submit('{"claim": {"logIndex": 2.0, "block": 0.7e1, "chain": "l1"}}');
    expect(again.reason).toBe('Already claimed, by transaction 0');
    expect(await chain.get(`balance/${bob.account}`)).toBe(String(10n ** 30n));
  });

  test.each([
    [{ address: VAULT, startBlock: 8 }, 'Deposits from l1 count from block 8 on'],
    [{ address: VAULT }, 'params.vaults.l1 needs an address and a startBlock'],
  ])('is not even looked for under the vault %j', async (vault, reason) => {
    const chain = await testApp(ledger, { params: { vaults: { l1: vault as never } } });
    expect(await chain.submit({ claim: source })).toMatchObject({ code: 'app', reason });
  });

  test.each([
    ['from another contract', { origin: `0x${'1'.repeat(40)}` }, 'which is not the vault'],
    ['with another topic', { topics: [`0x${'1'.repeat(64)}`] }, 'not of a deposit'],
    ['that is cut short', { data: deposit.data.slice(0, -2) }, 'not of a deposit'],
    ['for another ledger', { data: depositData('pawl.test/other') }, 'for another ledger'],
  ])('is not a log %s', async (_, change, reason) => {
    const chain = await start('main', []);
    chain.addLog(source, { ...deposit, ...change });
    expect((await chain.submit({ claim: source })).reason).toContain(reason);
  });
});

test.each([null, { chain: 'l1', block: '7', logIndex: 0 }, { chain: 'l1', block: 7, logIndex: -1 }])(
  'prepare refuses the claim %j',
  async (claim) => {
    await expect((await start('main', [])).submit({ claim })).rejects.toThrow('claim must hold');
  },
);
