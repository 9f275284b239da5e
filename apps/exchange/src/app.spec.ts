import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testApp } from 'pawl/testing';
import exchange from './app';
import { demoWallet } from './wallet';

const START = 1_700_000_000_000;

/** A market in which alice has 100 of the base, and bob 10,000 of the quote. */
async function openMarket() {
  const chain = await testApp(exchange, { time: START });
  const [alice, bob] = [demoWallet('alice', chain.origin), demoWallet('bob', chain.origin)];
  await chain.deliver({
    chain: 'bank',
    topic: 'deposit',
    data: { owner: alice.owner, asset: 'base', amount: 100 },
  });
  await chain.deliver({
    chain: 'bank',
    topic: 'deposit',
    data: { owner: bob.owner, asset: 'quote', amount: 10_000 },
  });
  return { chain, alice, bob };
}

test('a buyer pays the price of the resting order, and the rest of that order stays', async () => {
  const { chain, alice, bob } = await openMarket();
  await chain.submit(alice.sign({ type: 'place', side: 'sell', price: 50, size: 10 }));
  const receipt = await chain.submit(bob.sign({ type: 'place', side: 'buy', price: 55, size: 4 }));
  assert.deepEqual(receipt.output, { filled: 4, resting: 0 });
  assert.deepEqual(await chain.query('depth'), { bids: [], asks: [{ price: 50, size: 6 }] });
  assert.deepEqual(await chain.query('account', { owner: bob.owner }), { nonce: 1, base: 4, quote: 9800 });
});

test('a cancel goes before a taker that arrives with it', async () => {
  const { chain, alice, bob } = await openMarket();
  await chain.submit(alice.sign({ type: 'place', side: 'sell', price: 50, size: 10 }));
  await chain.block([
    bob.sign({ type: 'place', side: 'buy', price: 50, size: 10 }),
    alice.sign({ type: 'cancel', order: 0 }),
  ]);
  assert.deepEqual(await chain.query('depth'), { bids: [{ price: 50, size: 10 }], asks: [] });
});

test('an order expires at its time, and gives back what it held', async () => {
  const { chain, alice } = await openMarket();
  await chain.submit(
    alice.sign({ type: 'place', side: 'sell', price: 50, size: 10, goodTill: START + 60_000 }),
  );
  assert.equal((await chain.advance(59_999)).length, 0);
  assert.equal((await chain.advance(1)).length, 1);
  assert.deepEqual(await chain.query('account', { owner: alice.owner }), { nonce: 1, base: 100, quote: 0 });
});

test('nobody can trade for another', async () => {
  const { chain, alice, bob } = await openMarket();
  const forged = bob.sign({ type: 'withdraw', asset: 'base', amount: 100 }).replace(bob.owner, alice.owner);
  await assert.rejects(chain.submit(forged), /signature is not the owner's/);
});
