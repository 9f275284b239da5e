// Proofs of what an app did. What comes out of here holds only what a signature covers, whatever else came in.
import {
  checkReceiptProof,
  checkStateProof,
  formatTlogProof,
  isCount,
  isHash,
  mustHold,
  PawlError,
} from '@pawl/protocol';
import type { Block, Checkpoint, ReceiptProof, StateProof } from '@pawl/protocol';
import { BLOCK_LOG } from './logs';
import { patienceOf, untilReady, type Patience } from './not-yet';
import type { ProveOptions, ProveStateOptions, TrustOptions } from './options';
import { requireId } from './proofs';
import type { Session } from './session';
import { mustMeetPolicy, offlineTrust } from './trust';

/** What a state proof shows. `checkpoint` is that of the block log. */
export interface VerifiedState extends Pick<
  StateProof,
  'key' | 'value' | 'block' | 'blockHash' | 'stateRoot'
> {
  readonly checkpoint: Checkpoint;
}

/** What a receipt proof shows. The receipt's `reason` is always null, since no hash covers it. */
export interface VerifiedReceipt extends Pick<ReceiptProof, 'receipt' | 'block'> {
  readonly checkpoint: Checkpoint;
}

export async function proveState(
  session: Session,
  key: string,
  options: ProveStateOptions,
): Promise<StateProof> {
  const { minBlock = 0, signal } = options;
  if (typeof key !== 'string' || !key.isWellFormed())
    throw new PawlError('invalid', 'a key is text, without half of a surrogate pair');
  if (!isCount(minBlock)) throw new PawlError('invalid', 'minBlock must be a whole number from 0');
  const chainKey = await session.key(signal);
  const patience = patienceOf(options);
  const signed = await untilReady(session, patience, async () => {
    const proof = await session.get('getStateProof', { key }, signal);
    checkStateProof(proof, chainKey);
    mustHold(proof.key === key, 'the node sent the proof of another key');
    const { value, siblings, other, block, blockHash, stateRoot, logProof } = proof;
    if (block < minBlock) throw new PawlError('not_yet', `no state root covers block ${minBlock} yet`);
    const leaf = other && { keyHash: other.keyHash, valueHash: other.valueHash };
    return { key, value, siblings, other: leaf, block, blockHash, stateRoot, logProof };
  });
  if (!session.cosigned.witnessed) return signed;
  const witnessed = { ...signed, logProof: await witnessedLogProof(session, signed.block, patience) };
  checkStateProof(witnessed, chainKey);
  return witnessed;
}

/** On a busy chain the witnesses never reach the newest root. So the state proof stays, and only its way into the log is new. */
async function witnessedLogProof(session: Session, index: number, patience: Patience): Promise<string> {
  const { size, text } = await session.witnessed(BLOCK_LOG).covering(index + 1, patience);
  const { hashes } = await untilReady(session, patience, () =>
    session.get(BLOCK_LOG.inclusion, { index, size }, patience.signal),
  );
  mustHold(
    Array.isArray(hashes) && hashes.every(isHash),
    `the node sent a malformed proof of block ${index}`,
  );
  return formatTlogProof({ index, hashes, checkpoint: text });
}

export async function proveReceipt(
  session: Session,
  id: string,
  options: ProveOptions,
): Promise<ReceiptProof> {
  const { signal } = options;
  requireId(id);
  const chainKey = await session.key(signal);
  const proof = await untilReady(session, patienceOf(options), () =>
    session.get('getReceiptProof', { id, ...session.cosigned }, signal),
  );
  checkReceiptProof(proof, chainKey);
  mustMeetPolicy(proof.logProof, session.policy);
  mustHold(proof.receipt.id === id, 'the node sent the receipt of another transaction');
  const { hashes, stateRoot, logProof } = proof;
  const { receipt, block } = signedPartsOf(proof);
  return { receipt, hashes, block, stateRoot, logProof };
}

/** Checks a parsed proof offline, and gives what it shows. The caller must see that its `key` is the expected one. */
export function verifyStateProof(proof: unknown, trusted: string | TrustOptions): VerifiedState {
  const trust = offlineTrust(trusted);
  const checkpoint = checkStateProof(proof as StateProof, trust.key);
  const { key, value, block, blockHash, stateRoot, logProof } = proof as StateProof;
  mustMeetPolicy(logProof, trust.policy);
  return { key, value, block, blockHash, stateRoot, checkpoint };
}

/** Checks a parsed proof offline, and gives what it shows. The caller must see that the receipt's `id` is the expected one. */
export function verifyReceiptProof(proof: unknown, trusted: string | TrustOptions): VerifiedReceipt {
  const trust = offlineTrust(trusted);
  const checkpoint = checkReceiptProof(proof as ReceiptProof, trust.key);
  mustMeetPolicy((proof as ReceiptProof).logProof, trust.policy);
  return { ...signedPartsOf(proof as ReceiptProof), checkpoint };
}

function signedPartsOf({ receipt, block }: ReceiptProof): Pick<ReceiptProof, 'receipt' | 'block'> {
  return { receipt: { ...receipt, reason: null }, block: headerOf(block) };
}

function headerOf(block: Block): Block {
  const {
    number,
    start,
    end,
    timestamp,
    parent,
    chainHash,
    receiptsRoot,
    stateHash,
    configHash,
    hash,
    signature,
  } = block;
  return {
    number,
    start,
    end,
    timestamp,
    parent,
    chainHash,
    receiptsRoot,
    stateHash,
    configHash,
    hash,
    signature,
  };
}
