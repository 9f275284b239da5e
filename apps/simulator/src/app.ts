import type { LogRef } from '@pawl/actors';
import type { App, AppContext, AppTx } from '@pawl/app-host';

export interface Params {
  readonly step: number;
}

/** A transaction of the simulated app. `n` makes it unlike any other. */
export type Order = { readonly n: number; readonly gas: number; readonly pad?: string } & (
  | { readonly op: 'add' | 'delete' | 'fail' | 'crash'; readonly key: string }
  | { readonly op: 'list' | 'forbidden' }
  | { readonly op: 'take'; readonly source: LogRef }
);

/** How the checker watches the app from inside. */
export interface Witness {
  /** Gives a number that no other execution gets. It goes into the results, so a second execution would show. */
  executing(tx: AppTx, ctx: AppContext<Params>): number;
  consuming<T>(tx: AppTx, source: LogRef, consume: () => Promise<T>): Promise<T>;
}

export const KEYS = ['k/a', 'k/b', 'k/c', 'k/é'];

/** Uses every hook and all of `ctx`, and gives other results under other params or another version. */
export function createApp(
  version: string,
  witness: Witness,
  crash: () => Promise<never>,
): App<Params, Order> {
  return {
    name: 'simulated',
    version,
    prepare: (tx) => tx.json<Order>(),
    async check({ prepared: order }, ctx) {
      if (order.op === 'forbidden') throw new Error('that is forbidden');
      if (!(await ctx.get<string>('version'))?.endsWith(version))
        throw new Error('the state is of other code');
    },
    genesis: (ctx) => ctx.set('version', version),
    async migrate(ctx, from) {
      ctx.set('version', [await ctx.get('version'), from, version].join(' '));
    },
    async execute(tx, ctx) {
      const order = tx.prepared;
      const execution = witness.executing(tx, ctx);
      ctx.useGas(order.gas);
      ctx.set('last', { execution, version, block: ctx.block });
      switch (order.op) {
        case 'add': {
          const value = ((await ctx.get<number>(order.key)) ?? 0) + ctx.params.step;
          ctx.set(order.key, value);
          ctx.emit('added', { value, execution });
          return value;
        }
        case 'delete':
          return ctx.delete(order.key);
        case 'fail':
          ctx.emit('failing', execution);
          ctx.savepoint();
          ctx.set(order.key, -1);
          throw new Error('as ordered');
        case 'crash':
          ctx.savepoint();
          ctx.set(order.key, -1);
          return crash();
        case 'take': {
          const log = await witness.consuming(tx, order.source, () => ctx.consume(order.source));
          ctx.emit('taken', execution);
          return log;
        }
        default:
          return ctx.list('k/');
      }
    },
  };
}
