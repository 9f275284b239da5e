// The exchange's side of Bridge.sol. A bridge holds the base asset, and then all of it: money from the bank or from
// another bridge never mixes with it, so nobody can take out of a bridge what was put in elsewhere.
import type { AppContext, InboxLog } from 'pawl';
import { changeSupply, supplyOf, type Transfer } from './accounts';

export interface BridgeParams {
  /** The followed chain, and the contract whose deposits count. */
  readonly bridge?: { readonly chain: string; readonly address: string };
}

/** The value of the key `bridge`, which exists while a bridge holds the base asset. */
interface Bridge {
  readonly address: string;
  readonly chainId: number;
}

/** The value of the key `withdrawal/ID`. The contract spells out the same JSON, so the two must change together. */
export interface Withdrawal {
  readonly amount: number;
  readonly bridge: Bridge;
  readonly to: string;
}

/** The topic of `event Deposited(uint256 chainId, address sender, bytes32 owner, uint256 amount)`. */
export const DEPOSITED = '0x2f5409534905290046a28a62224f53e3c9f4f338df1abb33f6aa7333560882ec';
const DEPOSIT_WORDS = /^0x([0-9a-f]{64})0{24}([0-9a-f]{40})([0-9a-f]{64})([0-9a-f]{64})$/;

const configuredBridge = (ctx: AppContext): BridgeParams['bridge'] => (ctx.params as BridgeParams).bridge;
const holdingBridge = (ctx: AppContext): Promise<Bridge | null> => ctx.get<Bridge>('bridge');

/** The ether is in the contract already. So a deposit that cannot be credited becomes a withdrawal to its sender. */
export async function depositFromBridge(
  ctx: AppContext,
  log: Extract<InboxLog, { topics: unknown }>,
): Promise<{ withdrawal: number } | null> {
  const configured = configuredBridge(ctx);
  if (log.chain !== configured?.chain || log.origin !== configured.address.toLowerCase())
    throw new Error(`The log is from ${log.origin} on ${log.chain}, which is not params.bridge`);
  const [, chainId, sender, owner, units] = DEPOSIT_WORDS.exec(log.data) ?? [];
  if (log.topics[0] !== DEPOSITED || !owner) throw new Error('The log is not of a deposit');
  const bridge = { address: log.origin, chainId: Number(`0x${chainId}`) };
  const amount = Number(`0x${units}`);

  const [supply, holder] = [await supplyOf(ctx, 'base'), await holdingBridge(ctx)];
  const wouldMix = supply > 0 && (holder?.address !== bridge.address || holder.chainId !== bridge.chainId);
  if (wouldMix || !Number.isSafeInteger(supply + amount))
    return payOut(ctx, { amount, bridge, to: `0x${sender}` });
  ctx.set('bridge', bridge);
  await changeSupply(ctx, { owner, asset: 'base', amount });
  return null;
}

export async function withdrawThroughBridge(
  ctx: AppContext,
  { owner, asset, amount }: Transfer,
  to: string,
): Promise<{ withdrawal: number }> {
  const bridge = asset === 'base' && (await holdingBridge(ctx));
  if (!bridge) throw new Error(`No bridge holds the ${asset}, so withdraw it without "to"`);
  await changeSupply(ctx, { owner, asset, amount: -amount });
  if ((await supplyOf(ctx, asset)) === 0) ctx.delete('bridge');
  return payOut(ctx, { amount, bridge, to: to.toLowerCase() });
}

/** Throws if the bank may not take part in this. Once a bridge is configured, the bank's base can only leave. */
export async function requireBanked(ctx: AppContext, { asset }: Transfer, way: 'in' | 'out'): Promise<void> {
  if (asset === 'base' && ((way === 'in' && configuredBridge(ctx)) || (await holdingBridge(ctx))))
    throw new Error('The base comes and goes through the bridge. To withdraw it, give an address as "to"');
}

async function payOut(ctx: AppContext, withdrawal: Withdrawal): Promise<{ withdrawal: number }> {
  const id = (await ctx.get<number>('withdrawals')) ?? 0;
  ctx.set('withdrawals', id + 1);
  ctx.set(`withdrawal/${id}`, withdrawal);
  // Not `withdrawal`, which the bank would pay as well.
  ctx.emit('payable', { id, ...withdrawal });
  return { withdrawal: id };
}
