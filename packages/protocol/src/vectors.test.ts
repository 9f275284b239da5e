import vectors from './fixtures/vectors.json';
import * as p from './index';

const signer = p.signerFromSeed(p.fromHex(vectors.testKeySeed));
const key = p.parseVerifierKey(vectors.verifierKey);
const ids = p.hashFrames(p.toFrames(vectors.txs.map((tx) => p.fromBase64(tx.body))));
const readTile = async (_level, _index, width) => p.leafHashes(ids.subarray(0, 32 * width));
const treeOf = (size) => ({ size, root: vectors.batches.find((batch) => batch.end === size).root });

describe('the known answers', () => {
  it('hold for the verifier key', () => {
    expect(p.verifierKeyOf(vectors.origin, signer.publicKey)).toBe(vectors.verifierKey);
  });

  it('hold for ids and chain hashes', () => {
    expect(vectors.txs.map((tx) => p.txId(p.fromBase64(tx.body)))).toEqual(vectors.txs.map((tx) => tx.id));
    expect(p.toHex(ids)).toBe(vectors.txs.map((tx) => tx.id).join(''));
    expect(p.chainHashes(p.ZERO_HASH, ids)).toEqual(vectors.txs.map((tx) => tx.chainHash));
  });

  it('hold for batches and their checkpoints', () => {
    let parent;
    for (const expected of vectors.batches) {
      const { number, start, end, timestamp } = expected;
      const covered = ids.subarray(0, 32 * end);
      const chainHash = p.extendChainHash(p.ZERO_HASH, covered);
      const root = p.rootOf(p.appendIds(p.EMPTY_FRONTIER, covered).frontier);
      const fields = { number, start, end, timestamp, parent: parent?.hash ?? p.ZERO_HASH, chainHash, root };
      expect(p.signBatch(vectors.origin, fields, signer)).toEqual(expected);
      p.verifyBatch(expected, key, parent);
      parent = expected;
    }
  });

  it('hold for blocks', () => {
    let parent;
    for (const { receipts, diff, ...expected } of vectors.blocks) {
      const { number, start, end, timestamp } = expected;
      const fields = {
        ...{ number, start, end, timestamp },
        parent: parent?.hash ?? p.ZERO_HASH,
        chainHash: p.extendChainHash(p.ZERO_HASH, ids.subarray(0, 32 * end)),
        receiptsRoot: p.receiptsRoot(receipts),
        stateHash: p.nextStateHash(parent?.stateHash ?? p.ZERO_HASH, diff),
        configHash: p.configHash(vectors.blockConfig),
      };
      expect(p.signBlock(vectors.origin, fields, signer)).toEqual(expected);
      p.verifyBlock(expected, key, parent);
      parent = expected;
    }
  });

  it('hold for the inclusion proof', async () => {
    const { index, size, hashes } = vectors.inclusion;
    expect(await p.inclusionProof(index, size, readTile)).toEqual(hashes);
    p.verifyInclusion(p.leafHash(p.fromHex(vectors.txs[index].id)), index, treeOf(size), hashes);
  });

  it('hold for the consistency proof', async () => {
    const { from, to, hashes } = vectors.consistency;
    expect(await p.consistencyProof(from, to, readTile)).toEqual(hashes);
    p.verifyConsistency(treeOf(from), treeOf(to), hashes);
  });
});
