export * from './inspector';
export type * from './json';
export type * from './queries';
export * from './levels';
export * from './route';
export * from './routes';

export * from './schemas/api';
export * from './schemas/blocks';
export * from './schemas/proofs';
export * from './schemas/scalars';
export * from './schemas/status';
export * from './schemas/txs';

export * from './canonical-json';
export { allocate, HASH_BYTES, hashCount } from '@pawl/hash';
export { hashAt, sha256, sha256Hex, splitHashes } from './digest';
export {
  fromBase64,
  fromHex,
  isCount,
  isHash,
  parseBase64,
  parseCount,
  toBase64,
  toHex,
  toUtf8,
} from './encoding';
export * from './errors';
export * from './frames';
export * from './ids';
export * from './limits';
export * from './pipe';
export * from './placement';
export * from './printable';
export * from './time';

export * from './merkle/frontier';
export { EMPTY_ROOT, leafHash, leafHashes, entryHashes, merkleRoot, rootOfLeaves } from './merkle/nodes';
export * from './merkle/prove';
export * from './merkle/tiles';
export * from './merkle/verify';

export * from './add-checkpoint';
export * from './batch';
export * from './block';
export * from './block-log';
export * from './checkpoint';
export * from './evidence';
export * from './export/lines';
export * from './export/range';
export * from './export/verifier';
export * from './cosignature';
export * from './keys';
export { ownSignature, signNote, verifyNote } from './note';
export * from './policy';
export * from './result-proofs';
export * from './state-tree';
export * from './tlog-proof';
