import { defineApp } from 'pawl';
import { accountOf, spendNonce } from './accounts';
import { depthOf, idOf, place, remove } from './book';
import { verifyRequest } from './request';
import { deposit, withdraw } from './transfers';

export default defineApp({
  name: 'exchange',
  version: '2',

  // Runs on all cores, ahead of the rest.
  prepare: (tx, { origin }) => verifyRequest(tx.body, origin),

  // Tells the mempool whose turn it is, and lets cancels go before takers.
  async check({ prepared: { type, owner, nonce } }, ctx) {
    const account = await accountOf(ctx, owner);
    if (!account) throw new Error('Deposit first');
    return { sender: owner, nonce, nextNonce: account.nonce, priority: type === 'cancel' ? 1 : 0 };
  },

  async execute({ prepared: request, index }, ctx) {
    const { owner, nonce } = request;
    await spendNonce(ctx, owner, nonce);
    // A request that fails from here on still spends its nonce, so the owner's later ones go through.
    ctx.savepoint();
    if (request.type === 'cancel') return remove(ctx, idOf({ owner, nonce: request.order }), 'cancelled');
    if (request.type === 'withdraw') return withdraw(ctx, request);
    const { side, price, size, goodTill } = request;
    return place(ctx, { owner, nonce, index, side, price, size, goodTill });
  },

  onTimer: ({ key }, ctx) => remove(ctx, key, 'expired'),

  // The inbox in pawl.yaml says whose logs these are.
  onLog: (log, ctx) => deposit(ctx, log),

  queries: {
    depth: async ({ levels = 10 }: { levels?: number }, ctx) => ({
      bids: await depthOf(ctx, 'buy', levels),
      asks: await depthOf(ctx, 'sell', levels),
    }),
    account: ({ owner }: { owner: string }, ctx) => accountOf(ctx, owner),
  },
});
