// Proofs of what an app did: a key's value, or a receipt. Each ends in an entry of the block log.
import { receiptEntry, verifyBlock } from './block';
import { blockLogKey, encodeBlockLogEntry, type BlockLogEntry } from './block-log';
import { canonicalJson } from './canonical-json';
import type { Checkpoint } from './checkpoint';
import { isCount, isHash, toHex } from './encoding';
import { mustHold, VerificationError } from './errors';
import type { Verifier } from './keys';
import { leafHash } from './merkle/nodes';
import { verifyInclusion } from './merkle/verify';
import type { ReceiptProof, StateProof } from './schemas/proofs';
import { verifyStatePath } from './state-tree';
import { verifyTlogProof } from './tlog-proof';

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;

/** Takes any JSON. Throws unless the chain's key signed this value for this key, and gives the checkpoint that did. */
export function checkStateProof(proof: StateProof, chainKey: Verifier): Checkpoint {
  mustHold(isObject(proof), 'a state proof is a JSON object');
  const { key, value, block, blockHash, stateRoot } = proof;
  mustHold(typeof key === 'string', 'the proof has no key');
  mustHold(value !== undefined, 'the proof has no value');
  mustHold(isCount(block), 'the proof has no block number');
  mustHold(isHash(stateRoot), 'the state root is not a hash');
  // Half of a surrogate pair would be hashed as U+FFFD, and so pass for another key.
  during('the key', () => canonicalJson(key));
  const valueJson = value === null ? null : during('the value', () => canonicalJson(value));
  verifyStatePath(key, valueJson, proof, stateRoot);
  return checkEntry(proof.logProof, block, { blockHash, stateRoot }, chainKey);
}

/** The same for a receipt. Its `reason` is not checked, since no hash covers that. */
export function checkReceiptProof(proof: ReceiptProof, chainKey: Verifier): Checkpoint {
  mustHold(isObject(proof), 'a receipt proof is a JSON object');
  const { receipt, hashes, block, stateRoot } = proof;
  verifyBlock(block, chainKey);
  mustHold(isObject(receipt) && isCount(receipt.index), 'the proof has no receipt');
  const { number, start, end, receiptsRoot } = block;
  mustHold(
    start <= receipt.index && receipt.index < end,
    `block ${number} has no transaction ${receipt.index}`,
  );
  during(`the receipts of block ${number}`, () => {
    const tree = { size: end - start, root: receiptsRoot };
    verifyInclusion(leafHash(receiptEntry(receipt)), receipt.index - start, tree, hashes);
  });
  mustHold(stateRoot === null || isHash(stateRoot), 'the state root is neither a hash nor null');
  return checkEntry(proof.logProof, number, { blockHash: block.hash, stateRoot }, chainKey);
}

function checkEntry(logProof: string, block: number, entry: BlockLogEntry, chainKey: Verifier): Checkpoint {
  mustHold(isHash(entry.blockHash), 'the block hash is not a hash');
  mustHold(typeof logProof === 'string', 'the proof has no logProof');
  const { index, ...checkpoint } = during('the block log', () =>
    verifyTlogProof(logProof, toHex(encodeBlockLogEntry(entry)), blockLogKey(chainKey)),
  );
  mustHold(index === block, `the logProof is that of block ${index}, not of block ${block}`);
  return checkpoint;
}

/** Names the part of a proof in which a check failed. What cannot be hashed at all was not signed either. */
function during<T>(part: string, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    throw new VerificationError(`in ${part}: ${(cause as Error).message}`, { cause });
  }
}
