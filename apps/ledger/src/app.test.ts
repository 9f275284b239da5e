import { testApp } from 'pawl/testing';
import ledger from './app';
import { demoWallet } from './wallet';

const [alice, bob] = [demoWallet('alice'), demoWallet('bob')];
const origin = 'ledger.example/main';

async function startLedger(balance = '100') {
  const chain = await testApp(ledger, { origin, params: { balances: { [alice.account]: balance } } });
  const balances = () => Promise.all([alice, bob].map(({ account }) => chain.get(`balance/${account}`)));
  return { chain, balances };
}

const toBob = (amount: string, nonce: number) => alice.transfer({ origin, to: bob.account, amount, nonce });

test('a signed transfer moves money and logs it', async () => {
  const { chain, balances } = await startLedger();
  expect(await chain.submit(toBob('30', 0))).toMatchObject({
    outcome: 'succeeded',
    output: { balance: '70' },
    logs: [{ topic: 'transfer', data: { from: alice.account, to: bob.account, amount: '30' } }],
  });
  expect(await balances()).toEqual(['70', '30']);
});

test('amounts stay exact beyond 2^53', async () => {
  const { chain, balances } = await startLedger('100000000000000000000001');
  await chain.submit(toBob('100000000000000000000000', 0));
  expect(await balances()).toEqual(['1', '100000000000000000000000']);
});

test('a transfer to oneself makes no money', async () => {
  const { chain, balances } = await startLedger();
  const receipt = await chain.submit(alice.transfer({ origin, to: alice.account, amount: '60', nonce: 0 }));
  expect(receipt.output).toEqual({ balance: '100' });
  expect(await balances()).toEqual(['100', null]);
});

test('a transfer sent again in other bytes does not apply twice', async () => {
  const { chain, balances } = await startLedger();
  await chain.submit(toBob('30', 0));
  const again = await chain.submit(JSON.stringify(toBob('30', 0), null, 1));
  expect(again).toMatchObject({ outcome: 'reverted', reason: "The sender's next nonce is 1, not 0" });
  expect(await balances()).toEqual(['70', '30']);
});

test('an overdraft reverts and spends its nonce', async () => {
  const { chain, balances } = await startLedger();
  expect(await chain.submit(toBob('101', 0))).toMatchObject({
    reason: 'Insufficient funds: the balance is 100',
  });
  expect(await chain.submit(toBob('100', 1))).toMatchObject({ outcome: 'succeeded' });
  expect(await balances()).toEqual([null, '100']);
});

test('a transfer signed for another chain reverts and spends nothing', async () => {
  const { chain } = await startLedger();
  const foreign = alice.transfer({ origin: 'elsewhere/main', to: bob.account, amount: '1', nonce: 0 });
  expect((await chain.submit(foreign)).outcome).toBe('reverted');
  expect(await chain.get(`nonce/${alice.account}`)).toBeNull();
});

test.each([
  ['a changed amount', { ...toBob('1', 0), amount: '99' }, "signature is not the sender's"],
  ["another's signature", { ...bob.transfer(toBob('1', 0)), from: alice.account }, 'signature is not'],
  ['a negative amount', toBob('-5', 0), 'amount must be a positive whole number'],
  ['a bad account', { ...toBob('1', 0), to: 'bob' }, 'to must be an Ed25519 public key'],
  ['text that is not JSON', 'pay bob', 'JSON'],
])('prepare refuses %s', async (_, body, reason) => {
  const { chain } = await startLedger();
  await expect(chain.submit(body)).rejects.toMatchObject({
    code: 'rejected',
    message: expect.stringContaining(reason),
  });
});

test('genesis refuses a balance that is not a decimal string', async () => {
  await expect(startLedger('1e3')).rejects.toThrow('must be a positive whole number');
});
