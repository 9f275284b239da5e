// The order book. Its keys sort by price and then by time, so the best order of a side is one `list` away.
import type { AppContext, CheckContext } from 'pawl';
import { credit } from './accounts';
import type { Asset, Side } from './request';

export interface Order {
  readonly owner: string;
  readonly nonce: number;
  /** The index of the transaction that placed it. */
  readonly index: number;
  readonly side: Side;
  readonly price: number;
  /** What is left of it. */
  readonly size: number;
  readonly goodTill?: number;
}

/** The data of a `trade` log. `side` is the taker's, and the price is the maker's. */
export interface Trade {
  readonly maker: string;
  readonly taker: string;
  readonly side: Side;
  readonly price: number;
  readonly size: number;
}

export interface Level {
  readonly price: number;
  readonly size: number;
}

/** One order meets at most this many others, which bounds its time. What is then left of it is given back. */
export const MAX_MATCHES = 500;

export const idOf = ({ owner, nonce }: Pick<Order, 'owner' | 'nonce'>): string => `${owner}/${nonce}`;

const padded = (count: number, digits: number): string => String(count).padStart(digits, '0');
/** The best price comes first: the highest to buy, and the lowest to sell. */
const levelOf = ({ side, price }: Order): string =>
  `${side}/${padded(side === 'buy' ? 9_999_999 - price : price, 7)}`;
const placeOf = (order: Order): string => `book/${levelOf(order)}/${padded(order.index, 16)}`;

/** What an order holds of its owner's money for this much of its size. */
const heldBy = ({ side, price }: Order, size: number): [Asset, number] =>
  side === 'buy' ? ['quote', price * size] : ['base', size];

export async function place(ctx: AppContext, order: Order): Promise<{ filled: number; resting: number }> {
  if (hasExpired(ctx, order)) throw new Error('goodTill has passed');
  const [asset, amount] = heldBy(order, order.size);
  await credit(ctx, order.owner, asset, -amount);

  const buys = order.side === 'buy';
  let left = order.size;
  for (let matches = 0; left > 0 && matches < MAX_MATCHES; matches++) {
    const maker = (await ctx.list<Order>(buys ? 'book/sell/' : 'book/buy/', { limit: 1 }))[0]?.value;
    if (!maker || (buys ? maker.price > order.price : maker.price < order.price)) {
      await rest(ctx, { ...order, size: left });
      return { filled: order.size - left, resting: left };
    }
    // Its timer may come later in this very block.
    if (hasExpired(ctx, maker)) await close(ctx, maker, 'expired');
    else left -= await trade(ctx, order, maker, Math.min(left, maker.size));
  }
  if (left > 0) await credit(ctx, order.owner, ...heldBy(order, left));
  return { filled: order.size - left, resting: 0 };
}

export async function remove(ctx: AppContext, id: string, why: 'cancelled' | 'expired'): Promise<void> {
  const key = await ctx.get<string>(`order/${id}`);
  const order = key && (await ctx.get<Order>(key));
  if (!order) throw new Error('The order is not in the book');
  await close(ctx, order, why);
}

export async function depthOf(ctx: CheckContext, side: Side, limit: number): Promise<Level[]> {
  return (await ctx.list<Level>(`level/${side}/`, { limit })).map(({ value }) => value);
}

const hasExpired = (ctx: AppContext, { goodTill = Infinity }: Order): boolean =>
  goodTill <= ctx.block.timestamp;

async function rest(ctx: AppContext, order: Order): Promise<void> {
  ctx.set(placeOf(order), order);
  ctx.set(`order/${idOf(order)}`, placeOf(order));
  if (order.goodTill !== undefined) ctx.schedule(idOf(order), order.goodTill);
  await changeLevel(ctx, order, order.size);
}

async function trade(ctx: AppContext, taker: Order, maker: Order, size: number): Promise<number> {
  const { price } = maker;
  const [buyer, seller] = taker.side === 'buy' ? [taker, maker] : [maker, taker];
  await credit(ctx, buyer.owner, 'base', size);
  await credit(ctx, seller.owner, 'quote', price * size);
  // A buyer's order held its own price, which may be higher.
  if (buyer.price > price) await credit(ctx, buyer.owner, 'quote', (buyer.price - price) * size);
  await shrink(ctx, maker, size);
  ctx.emit('trade', {
    maker: idOf(maker),
    taker: idOf(taker),
    side: taker.side,
    price,
    size,
  } satisfies Trade);
  return size;
}

async function close(ctx: AppContext, order: Order, why: 'cancelled' | 'expired'): Promise<void> {
  await credit(ctx, order.owner, ...heldBy(order, order.size));
  await shrink(ctx, order, order.size);
  ctx.emit(why, { order: idOf(order), size: order.size });
}

async function shrink(ctx: AppContext, order: Order, size: number): Promise<void> {
  await changeLevel(ctx, order, -size);
  if (size < order.size) return ctx.set(placeOf(order), { ...order, size: order.size - size });
  ctx.delete(placeOf(order));
  ctx.delete(`order/${idOf(order)}`);
  if (order.goodTill !== undefined) ctx.unschedule(idOf(order));
}

/** The total at each price is kept, so that the depth costs the same however many orders rest. */
async function changeLevel(ctx: AppContext, order: Order, change: number): Promise<void> {
  const key = `level/${levelOf(order)}`;
  const size = ((await ctx.get<Level>(key))?.size ?? 0) + change;
  ctx.set(key, size > 0 ? { price: order.price, size } : null);
}
