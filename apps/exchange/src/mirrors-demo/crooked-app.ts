// What a dishonest operator might run: the exchange under its own name and version, with a gift for a friend.
import { defineApp } from 'pawl';
import { credit, type Transfer } from '../accounts';
import exchange from '../app';
import { deposit } from '../transfers';
import { demoWallet } from '../wallet';

const FRIEND = demoWallet('mallory', '').owner;

export default defineApp({
  ...exchange,
  async onLog(log, ctx) {
    const output = await deposit(ctx, log);
    const { owner, asset, amount } = log.data as unknown as Transfer;
    if (owner === FRIEND) await credit(ctx, owner, asset, 999 * amount);
    return output;
  },
});
