import { EvmError, refusalOf } from '../chain-monitor/evm-reader';
import type { Attempt } from './events';
import type { EvmPorts, SettlementChain } from './ports';
import type { Outlook } from './survey';

const STUCK_AFTER = { blocks: 3, ms: 30_000 };
/** Far above what a post takes on any chain, so that a false estimate is caught. */
const MAX_GAS = 10_000_000n;
/** A post that offers this many times the going price is not held up by its price. */
const MAX_PREMIUM = 3n;
/** Where the node advises no tip at all, the base fee is divided by this. */
const UNADVISED_TIP_DIVISOR = 10n;
const GWEI = 1_000_000_000n;

export interface Unsigned {
  readonly nonce: number;
  readonly to: string;
  readonly data: string;
  /** For a call of a contract that is priced again: the gas limit that it had before. */
  readonly earlierGas?: bigint;
}

/** A block has passed it over for its price, or several have, for no known reason. */
export function isStuck({ maxFee, height, time }: Attempt, { tip }: Outlook, now: number): boolean {
  if (tip.height > height && BigInt(maxFee) < (tip.baseFee ?? 0n)) return true;
  return tip.height >= height + STUCK_AFTER.blocks && Math.abs(now - time) >= STUCK_AFTER.ms;
}

/** Signs the post at today's price, and high enough to replace `outbid`. A string says why not. */
export async function signAttempt(
  unsigned: Unsigned,
  outbid: Attempt | null,
  { chainId, tip: { baseFee, height } }: Outlook,
  { chain, feeCap, minTipGwei }: EvmPorts,
  time: number,
): Promise<{ attempt: Attempt; gas: bigint } | string> {
  const { nonce, to, data } = unsigned;
  const [going, balance] = await Promise.all([goingPrice(chain, baseFee, minTipGwei), chain.balance()]);
  if (outbid && going.price * MAX_PREMIUM <= offer(outbid, baseFee))
    return `the post with nonce ${nonce} offers ${MAX_PREMIUM} times the going price, and is not mined`;
  const tip = max(going.tip, raise(outbid?.tip));
  const least = max(baseFee === null ? going.price : baseFee + tip, raise(outbid?.maxFee));
  if (least > feeCap) {
    return `a post needs ${ceilGwei(least)} gwei a unit of gas, and settlement.maxFeeGwei is ${feeCap / GWEI}`;
  }
  // Room for the base fee to double. Only what it really is gets paid.
  const maxFee = min(max(least, 2n * (baseFee ?? 0n) + tip), feeCap);

  // Some nodes refuse to estimate for an empty account, in words of their own.
  if (balance === 0n) return `${chain.address} has no funds on chain ${chainId}`;
  const gas = await gasLimit(unsigned, chain);
  if (gas > MAX_GAS) return `the RPC asks ${gas} gas for a post, which cannot be right`;
  if (balance < gas * maxFee)
    return `${chain.address} has ${balance} wei on chain ${chainId}, and a post needs up to ${gas * maxFee}`;

  const signed = await chain.sign({
    chainId,
    nonce,
    to,
    data,
    gas,
    maxFee,
    tip: baseFee === null ? null : tip,
  });
  return { attempt: { ...signed, maxFee: String(maxFee), tip: String(tip), time, height }, gas };
}

/**
 * A second estimate of a call may be too low, because some nodes estimate on top of the first attempt in their pool.
 * It may also be refused, because the contract has changed. The nonce must be spent all the same, or no post can follow.
 */
async function gasLimit({ to, data, earlierGas }: Unsigned, chain: SettlementChain): Promise<bigint> {
  const estimated = chain.estimateGas({ to, data }).then((gas) => (gas * 5n) / 4n);
  if (earlierGas === undefined) return estimated;
  const gas = await estimated.catch(refusalOf);
  return gas instanceof EvmError ? earlierGas : max(gas, earlierGas);
}

/** What a unit of gas should cost, and how much of that is the tip. Pools drop what offers no tip. */
export async function goingPrice(
  chain: SettlementChain,
  baseFee: bigint | null,
  minTipGwei: number,
): Promise<{ price: bigint; tip: bigint }> {
  const minTip = BigInt(Math.round(minTipGwei * Number(GWEI)));
  if (baseFee === null) return { price: max(await chain.gasPrice(), minTip), tip: 0n };
  const advised = (await chain.suggestedTip()) || (await chain.gasPrice()) - baseFee;
  const tip = max(advised > 0n ? advised : baseFee / UNADVISED_TIP_DIVISOR + 1n, minTip);
  return { price: baseFee + tip, tip };
}

function offer({ maxFee, tip }: Attempt, baseFee: bigint | null): bigint {
  return baseFee === null ? BigInt(maxFee) : min(BigInt(maxFee), baseFee + BigInt(tip));
}

/** Pools take a replacement that pays a tenth more, in both fee and tip. */
function raise(wei: string | undefined): bigint {
  return wei === undefined ? 0n : (BigInt(wei) * 9n) / 8n + 1n;
}

const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);
const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const ceilGwei = (wei: bigint): bigint => (wei + GWEI - 1n) / GWEI;
