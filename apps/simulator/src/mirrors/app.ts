import type { LimitShares, LogRef } from '@pawl/actors';
import type { App, AppContext } from '@pawl/app-host';
import { KEYS, type Params } from '../app';
import type { AppProcess } from '../app-processes';
import type { Random } from '../random';

/** `n` makes a transaction unlike any other. An operator that cheats does so at a `victim`. */
export type Order = { readonly n: number; readonly gas: number; readonly key: string } & (
  | { readonly op: 'add' | 'delete' | 'fail' | 'crash' | 'list' | 'victim' }
  | { readonly op: 'strain'; readonly shares: LimitShares }
  | {
      readonly op: 'take';
      readonly sources: readonly LogRef[];
      readonly catches: boolean;
      readonly fails: boolean;
    }
  | { readonly op: 'schedule'; readonly inMs: number; readonly then: 'nothing' | 'fail' | 'hang' }
);

/** The machine that runs the app. */
export interface Machine extends AppProcess {
  onVictim(index: number, ctx: AppContext<Params>): Promise<unknown> | unknown;
}

/** Just under a limit and well over it, so that machines of different speeds disagree on both. */
const STRAINS: readonly LimitShares[] = [
  { time: 0.7, memory: 0 },
  { time: 2, memory: 0 },
  { time: 1000, memory: 0 },
  { time: 0, memory: 2 },
];

/** `blocks` says about how many each chain has, so that a log is as likely to exist as not. */
export function chooseOrder(random: Random, n: number, blocks: ReadonlyMap<string, number>): Order {
  const common = { n, gas: random.pick([0, 1, 1, 4, 4, 7, 50]), key: random.pick(KEYS) };
  const op = random.pick([
    'add',
    'add',
    'add',
    'take',
    'take',
    'take',
    'schedule',
    'strain',
    'other',
  ] as const);
  if (op === 'add') return { ...common, op };
  if (op === 'other') return { ...common, op: random.pick(['delete', 'fail', 'crash', 'list', 'list']) };
  if (op === 'strain') return { ...common, op, shares: random.pick(STRAINS) };
  if (op === 'schedule')
    return {
      ...common,
      op,
      inMs: random.below(400),
      then: random.pick(['nothing', 'nothing', 'fail', 'hang']),
    };
  const sources = Array.from({ length: random.pick([1, 1, 2]) }, () => {
    const [chain, count] = random.pick([...blocks]);
    return {
      chain,
      block: random.between(Math.min(1, count), count + 1),
      logIndex: random.pick([0, 0, 0, 1]),
    };
  });
  return { ...common, op, sources, catches: random.chance(0.5), fails: random.chance(0.25) };
}

/** Unlike the single node's app, it gives the same results wherever it runs. */
export function createApp(version: string, machine: Machine): App<Params, Order> {
  async function take(
    { sources, catches, fails, key }: Order & { op: 'take' },
    ctx: AppContext<Params>,
  ): Promise<unknown> {
    const found: unknown[] = [];
    for (const source of sources) {
      try {
        found.push(await ctx.consume(source));
      } catch (error) {
        if (!catches) throw error;
        found.push((error as { code: string }).code);
      }
    }
    ctx.set(key, found.map((each) => (typeof each === 'string' ? each.length : 0)).join('').length);
    if (!fails) return found;
    // This leaves writes that depend on the answers, under a receipt that shows none of them.
    ctx.set('found', found);
    ctx.savepoint();
    throw new Error('as ordered');
  }

  return {
    name: 'mirrored',
    version,
    genesis: (ctx) => ctx.set('version', version),
    migrate: (ctx, from) => ctx.set('migrated', `from ${from} to ${version}`),
    async onTimer({ key, data }, ctx) {
      ctx.emit('fired', key);
      ctx.savepoint();
      if (data === 'hang') await machine.use({ time: 1000, memory: 0 });
      if (data === 'fail') throw new Error('as ordered');
      ctx.set(`fired/${key}`, ctx.block.number);
    },
    onLog(log, ctx) {
      ctx.emit('delivered', log);
      ctx.useGas(1 + (log.block % 4));
      if (log.logIndex === 1) throw new Error('as ordered');
      ctx.set('delivered', log.data);
    },
    async execute(tx, ctx) {
      const order = tx.json<Order>();
      const { key } = order;
      ctx.useGas(order.gas);
      ctx.set('last', { n: order.n, version, block: ctx.block });
      switch (order.op) {
        case 'add': {
          const value = ((await ctx.get<number>(key)) ?? 0) + ctx.params.step;
          ctx.set(key, value);
          ctx.emit('added', value);
          return value;
        }
        case 'delete':
          return ctx.delete(key);
        case 'list':
          return [await ctx.list('k/', { limit: 2 }), await ctx.list('', { limit: 3, reverse: true })];
        case 'schedule':
          return ctx.schedule(key, ctx.block.timestamp + order.inMs, order.then);
        case 'take':
          return take(order, ctx);
        case 'victim':
          return machine.onVictim(tx.index, ctx);
        default:
          ctx.savepoint();
          ctx.set(key, -1);
          if (order.op === 'fail') throw new Error('as ordered');
          return order.op === 'strain' ? machine.use(order.shares) : machine.crash();
      }
    },
  };
}
