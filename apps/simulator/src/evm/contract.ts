// A model of the settlement contract. The real one is tested on anvil.
import { verifyConsistency, type TreeHead } from '@pawl/protocol';
import { ZEROS } from '../checker/formats';

/** The addresses at which each settlement chain has a contract. */
export const CONTRACTS = [`0x${'c1'.repeat(20)}`, `0x${'c2'.repeat(20)}`] as const;
export const NOTHING_POSTED: TreeHead = { size: 0, root: ZEROS };

export interface ContractPost extends TreeHead {
  readonly contract: string;
  readonly proof: readonly string[];
}

/** Decodes a call of `post(uint64,bytes32,bytes32[])`. */
export function contractPostIn(contract: string, calldata: string): ContractPost {
  const [size = '', root = '', , , ...proof] = calldata.slice('0x12345678'.length).match(/.{64}/g) ?? [];
  return { contract, size: Number.parseInt(size, 16), root, proof };
}

export function takes(held: TreeHead, post: ContractPost): boolean {
  if (held.size === 0) return post.proof.length === 0;
  try {
    verifyConsistency(held, post, held.size === post.size ? [] : post.proof);
    return true;
  } catch {
    return false;
  }
}
