import type { App } from '@pawl/app-host';

const LATEST_TIMER_MS = 700;

/** Each transaction sets a timer, and emits a log for the chain's own inbox. Each hook counts its calls in state. */
export const countingApp: App<unknown> = {
  name: 'counting',
  version: '1',
  execute({ index }, ctx) {
    ctx.schedule(String(index), ctx.block.timestamp + ((index * 97) % LATEST_TIMER_MS));
    ctx.emit('sent', index);
  },
  onTimer: async ({ key }, ctx) => ctx.set(`timer/${key}`, Number(await ctx.get(`timer/${key}`)) + 1),
  async onLog({ data }, ctx) {
    const key = `log/${Number(data)}`;
    ctx.set(key, Number(await ctx.get(key)) + 1);
  },
};
