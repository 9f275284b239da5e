import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testApp } from 'pawl/testing';
import ledger from './app';
import { demoWallet } from './wallet';

const [alice, bob] = [demoWallet('alice'), demoWallet('bob')];
const params = { balances: { [alice.account]: '100' }, peers: ['east'] };

test('a transfer moves money once', async () => {
  const chain = await testApp(ledger, { params });
  const transfer = { origin: chain.origin, to: bob.account, nonce: 0 };
  await chain.submit(alice.transfer({ ...transfer, amount: '30' }));
  const again = await chain.submit(alice.transfer({ ...transfer, amount: '31' }));
  assert.equal(again.reason, "The sender's next nonce is 1, not 0");
  assert.equal(await chain.get(`balance/${bob.account}`), '30');
});

test('money that a peer has sent arrives through the inbox', async () => {
  const chain = await testApp(ledger, { params });
  const data = { from: alice.account, to: bob.account, toChain: 'main', amount: '5' };
  await chain.deliver({ chain: 'east', topic: 'sent', data });
  assert.equal(await chain.get(`balance/${bob.account}`), '5');
});
