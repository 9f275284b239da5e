import type { AppContext, CheckContext } from 'pawl';
import type { Asset } from './request';

/** What an owner can spend. What their resting orders hold is not in it. */
export type Account = Record<Asset | 'nonce', number>;

/** The data of a `deposit` log, and of a `withdrawal` log. */
export interface Transfer {
  readonly owner: string;
  readonly asset: Asset;
  readonly amount: number;
}

export const accountOf = (ctx: CheckContext, owner: string): Promise<Account | null> =>
  ctx.get<Account>(`account/${owner}`);

export async function spendNonce(ctx: AppContext, owner: string, nonce: number): Promise<void> {
  const account = await accountOf(ctx, owner);
  if (account?.nonce !== nonce)
    throw new Error(`The owner's next nonce is ${account?.nonce ?? 0}, not ${nonce}`);
  ctx.set(`account/${owner}`, { ...account, nonce: nonce + 1 });
}

/** A negative amount takes money, and throws if it is not there. */
export async function credit(ctx: AppContext, owner: string, asset: Asset, amount: number): Promise<void> {
  const account = (await accountOf(ctx, owner)) ?? { nonce: 0, base: 0, quote: 0 };
  if (account[asset] + amount < 0)
    throw new Error(`This needs ${-amount} ${asset}, and the owner has ${account[asset]}`);
  account[asset] += amount;
  ctx.set(`account/${owner}`, account);
}

/** How much of an asset is in accounts and orders together. */
export async function supplyOf(ctx: AppContext, asset: Asset): Promise<number> {
  return (await ctx.get<number>(`supply/${asset}`)) ?? 0;
}

/** While the supply is exact in a number, so is every balance. */
export async function changeSupply(ctx: AppContext, { owner, asset, amount }: Transfer): Promise<void> {
  await credit(ctx, owner, asset, amount);
  const supply = (await supplyOf(ctx, asset)) + amount;
  if (!Number.isSafeInteger(supply)) throw new Error(`The exchange can hold no more ${asset}`);
  ctx.set(`supply/${asset}`, supply);
}
