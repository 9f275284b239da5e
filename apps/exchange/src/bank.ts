// A bank for trying the exchange out: it deposits whatever anyone asks for, and notes what is withdrawn.
import { defineApp } from 'pawl';
import type { Transfer } from './accounts';

export default defineApp({
  name: 'bank',
  version: '1',

  execute(tx, ctx) {
    const { owner, asset, amount } = tx.json<Transfer>();
    ctx.emit('deposit', { owner, asset, amount });
  },

  async onLog({ data }, ctx) {
    const { owner, asset, amount } = data as unknown as Transfer;
    const key = `withdrawn/${owner}/${asset}`;
    ctx.set(key, ((await ctx.get<number>(key)) ?? 0) + amount);
  },
});
