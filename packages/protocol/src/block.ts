import { canonicalJson } from './canonical-json';
import { sha256, sha256Hex } from './digest';
import { extendChainHash } from './ids';
import type { Signer, Verifier } from './keys';
import { merkleRoot } from './merkle/nodes';
import type { Block, BlockConfig, Diff, Receipt } from './schemas/blocks';
import { hashHeader, signHash, verifyHeader } from './signed-header';

export type BlockFields = Omit<Block, 'hash' | 'signature'>;

const FORMAT = {
  kind: 'block',
  hashes: ['parent', 'chainHash', 'receiptsRoot', 'stateHash', 'configHash'],
} as const;

export function blockHash(origin: string, fields: BlockFields): string {
  return hashHeader(FORMAT, origin, fields);
}

export function signBlock(origin: string, fields: BlockFields, signer: Signer): Block {
  const { number, start, end, timestamp, parent, chainHash, receiptsRoot, stateHash, configHash } = fields;
  const header = { number, start, end, timestamp, parent, chainHash, receiptsRoot, stateHash, configHash };
  const hash = blockHash(origin, header);
  return { ...header, hash, signature: signHash(hash, signer) };
}

/** Throws unless this key signed the block, and it follows `parent`, if that is given. */
export function verifyBlock(block: Block, key: Verifier, parent?: Block): void {
  verifyHeader(FORMAT, block, key, parent);
}

/** What the receipts tree holds for a receipt: its canonical JSON, without `reason`. */
export function receiptEntry(receipt: Receipt): string {
  return canonicalJson({ ...receipt, reason: undefined });
}

export function receiptsRoot(receipts: readonly Receipt[]): string {
  return merkleRoot(receipts.map(receiptEntry));
}

export function nextStateHash(previous: string, diff: Diff): string {
  return extendChainHash(previous, sha256(canonicalJson(diff)));
}

export function configHash({ app, params, maxTxs, maxBytes, maxGas }: BlockConfig): string {
  const identity = app && { name: app.name, version: app.version };
  return sha256Hex(canonicalJson({ app: identity, params, maxTxs, maxBytes, maxGas }));
}
