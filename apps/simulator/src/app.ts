import type { LogRef } from '@pawl/actors';
import type { App, AppContext, AppTx, InboxLog, Timer } from '@pawl/app-host';

export interface Params {
  readonly step: number;
}

/** A transaction of the simulated app. `n` makes it unlike any other. */
export type Order = { readonly n: number; readonly gas: number; readonly pad?: string } & (
  | { readonly op: 'add' | 'delete' | 'fail' | 'crash'; readonly key: string }
  | { readonly op: 'list' | 'forbidden' }
  | { readonly op: 'take'; readonly source: LogRef }
  | { readonly op: 'schedule'; readonly key: string; readonly inMs: number; readonly then: Sequel }
  | { readonly op: 'unschedule'; readonly key: string }
  | { readonly op: 'turn'; readonly sender: string; readonly nonce: number; readonly priority: number }
);

/** What a timer's hook goes on to do. */
export type Sequel = 'nothing' | 'fail' | 'crash' | 'again';

/** A version that ends with a plus has `onTimer` and `onLog`. */
export const hasHooks = (version: string | false | null): boolean => String(version).endsWith('+');

/** How the checker watches the app from inside. */
export interface Witness {
  /** Gives a number that no other execution gets. It goes into the results, so a second execution would show. */
  executing(tx: AppTx, ctx: AppContext<Params>): number;
  consuming<T>(tx: AppTx, source: LogRef, consume: () => Promise<T>): Promise<T>;
}

export const OUT_OF_TURN = 'it is not the turn of this nonce';
export const KEYS = ['k/a', 'k/b', 'k/c', 'k/é'];

/** Uses every hook and all of `ctx`, and gives other results under other params or another version. */
export function createApp(
  version: string,
  witness: Witness,
  crash: () => Promise<never>,
): App<Params, Order> {
  async function onTimer({ key, at, data }: Timer, ctx: AppContext<Params>): Promise<void> {
    const { id, then } = data as { id: string; then: Sequel };
    // Without a savepoint of its own, only Pawl's keeps this timer from firing again.
    if (id.endsWith('!')) throw new Error('as ordered, at once');
    ctx.emit('fired', { key, at, id });
    ctx.savepoint();
    if (then === 'again') schedule(ctx, key, at - 1, `${id} again`, 'nothing');
    if (then === 'crash') await crash();
    if (then === 'fail') throw new Error('as ordered');
  }

  function onLog(log: InboxLog, ctx: AppContext<Params>): void {
    ctx.emit('delivered', log);
    ctx.savepoint();
    ctx.useGas(1 + (log.block % 4));
    if (log.logIndex === 1) throw new Error('as ordered');
  }

  function schedule(ctx: AppContext<Params>, key: string, at: number, id: string, then: Sequel): void {
    ctx.schedule(key, at, { id, then });
    ctx.emit(id.endsWith('!') ? 'unscheduled' : 'scheduled', { key, at, id });
  }

  return {
    ...(hasHooks(version) && { onTimer, onLog }),
    queries: { keys: (_, ctx) => Promise.all([ctx.list('k/'), ctx.get('last')]) },
    name: 'simulated',
    version,
    prepare: (tx) => tx.json<Order>(),
    async check({ prepared: order }, ctx) {
      if (order.op === 'forbidden') throw new Error('that is forbidden');
      if (!(await ctx.get<string>('version'))?.endsWith(version))
        throw new Error('the state is of other code');
      if (order.op !== 'turn') return undefined;
      return { ...order, nextNonce: (await ctx.get<number>(`nonce/${order.sender}`)) ?? 0 };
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
        case 'schedule': {
          const id = `${order.n}${order.n % 8 === 0 ? '!' : ''}`;
          return schedule(ctx, order.key, ctx.block.timestamp + order.inMs, id, order.then);
        }
        case 'unschedule':
          ctx.unschedule(order.key);
          return ctx.emit('unscheduled', { key: order.key });
        case 'turn': {
          const key = `nonce/${order.sender}`;
          if (order.nonce !== ((await ctx.get<number>(key)) ?? 0)) throw new Error(OUT_OF_TURN);
          return ctx.set(key, order.nonce + 1);
        }
        default:
          return [await ctx.list('k/'), (await ctx.list('')).length];
      }
    },
  };
}
