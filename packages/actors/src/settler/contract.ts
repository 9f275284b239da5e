// The rules of posting to a settlement contract.
import { contractCalldata } from './calldata';
import { ContractPostSigned, type ContractCall, type SettledBlock } from './events';
import { settles, type SettlerState } from './model';
import type { Plan, Situation } from './plan';
import type { LoggedBlocks } from './ports';
import { signAttempt } from './price';

/** A failed post costs a fee, so each failure in a row makes the pause before the next post this many times as long. */
const AFTER_FAILURE = { firstMs: 2000, factor: 4, mostMs: 60 * 60 * 1000 };

/** The block log's size, once it has this block's entry. */
export const sizeWith = ({ number }: SettledBlock): number => number + 1;

/** False after a change of contract, and after other settlement has finalized blocks that the contract was never sent. */
export function isPostedTo({ contract, posts }: SettlerState, address: string, block: SettledBlock): boolean {
  if (contract?.address !== address || contract.size < sizeWith(block)) return false;
  const last = posts.at(-1);
  return last ? settles(last) : contract.failures === 0;
}

export async function calldataOf(
  block: SettledBlock,
  { from, root }: Pick<ContractCall, 'from' | 'root'>,
  log: LoggedBlocks,
): Promise<string> {
  return contractCalldata(sizeWith(block), root, await log.consistencyProof(from, sizeWith(block)));
}

/** Signs a post only if the contract would take it, so that a wrong contract costs no fee. */
export async function postToContract(
  address: string,
  block: SettledBlock,
  situation: Situation,
): Promise<Plan> {
  const { outlook, evm, blocks, now } = situation;
  const from = await sizeToExtend(address, situation);
  if (typeof from === 'string') return { trouble: from };
  if (from > sizeWith(block)) return {};
  const pause = pauseAfterFailure(address, situation);
  if (pause) return { trouble: pause };

  const root = await blocks.log.rootAt(sizeWith(block));
  const { nonce } = outlook;
  const data = await calldataOf(block, { from, root }, blocks.log);
  const signed = await signAttempt({ nonce, to: address, data }, null, outlook, evm, now);
  if (typeof signed === 'string') return { trouble: signed };
  const { attempt, gas } = signed;
  const call = { contract: address, from, root, gas: Number(gas) };
  return { events: [ContractPostSigned.make({ nonce, block, call, attempt })], send: attempt.raw };
}

/** The size that the contract holds after the account's last transaction. A string says why no post can extend it. */
async function sizeToExtend(address: string, { outlook, evm, blocks }: Situation): Promise<number | string> {
  const held = await evm.chain.contractAt(address, outlook.tip.height);
  if (!held)
    return `there is no settlement contract at ${address} on chain ${outlook.chainId}: check settlement.contract`;
  const { poster, size, root } = held;
  if (poster !== evm.chain.address)
    return `the contract ${address} takes posts from ${poster}, and this node's account is ${evm.chain.address}`;
  if (size > blocks.log.size())
    return `the contract ${address} holds ${size} blocks, and this chain has only ${blocks.log.size()}: it belongs to another chain, or this data directory is an old copy`;
  if (size > 0 && root !== (await blocks.log.rootAt(size)))
    return `the contract ${address} holds another history: its first ${size} blocks are not this chain's`;
  return size;
}

function pauseAfterFailure(address: string, { state, now }: Situation): string | null {
  const { contract, lastPostTime } = state;
  if (contract?.address !== address || contract.failures === 0 || lastPostTime === null) return null;
  const { firstMs, factor, mostMs } = AFTER_FAILURE;
  const pauseMs = Math.min(firstMs * factor ** (contract.failures - 1), mostMs);
  if (Math.abs(now - lastPostTime) >= pauseMs) return null;
  return `the last post was mined, and the contract ${address} did not take it. The next follows ${pauseMs / 1000} s after it`;
}
