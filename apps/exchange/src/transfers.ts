// Money comes in and goes out through the bank, or through a bridge on an EVM chain.
import type { AppContext, InboxLog } from 'pawl';
import { changeSupply, type Transfer } from './accounts';
import { depositFromBridge, requireBanked, withdrawThroughBridge } from './bridge';
import { checkFunds, checkOwner } from './request';

/** Names the key `withdrawal/ID`, where a bridge is to pay. */
type Payable = { withdrawal: number } | null;

export async function deposit(ctx: AppContext, log: InboxLog): Promise<Payable> {
  if ('topics' in log) return depositFromBridge(ctx, log);
  const transfer = log.data as unknown as Transfer;
  checkOwner(transfer.owner);
  checkFunds(transfer);
  await requireBanked(ctx, transfer, 'in');
  await changeSupply(ctx, transfer);
  return null;
}

export async function withdraw(
  ctx: AppContext,
  request: Transfer & { readonly to?: string },
): Promise<Payable> {
  const { owner, asset, amount, to } = request;
  if (to !== undefined) return withdrawThroughBridge(ctx, request, to);
  await requireBanked(ctx, request, 'out');
  await changeSupply(ctx, { owner, asset, amount: -amount });
  ctx.emit('withdrawal', { owner, asset, amount });
  return null;
}
