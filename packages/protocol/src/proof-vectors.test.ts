import { naiveStateTree } from './fixtures/naive-state-tree';
import vectors from './fixtures/proof-vectors.json';
import chainVectors from './fixtures/vectors.json';
import * as p from './index';

describe('the known answers', () => {
  it.each(vectors.stateTrees)('hold for the state tree with the root $root', ({ state, root, proofs }) => {
    const tree = naiveStateTree(state);
    expect(tree.root).toBe(root);
    expect(proofs.map(({ key }) => tree.prove(key))).toEqual(proofs);
    for (const { key, value, ...path } of proofs)
      p.verifyStatePath(key, value === null ? null : p.canonicalJson(value), path, root);
  });

  it('hold for a tree of ten thousand keys', () => {
    const { root } = vectors.tenThousandKeys;
    const tree = naiveStateTree(Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`k/${n}`, n])));
    expect(tree.root).toBe(root);
    p.verifyStatePath('k/9999', '9999', tree.prove('k/9999'), root);
    p.verifyStatePath('k/10000', null, tree.prove('k/10000'), root);
  });

  it('hold for the block log', () => {
    const { seedHex, verifierKey, entriesHex, checkpoint } = vectors.blockLog;
    const key = p.blockLogKey(p.parseVerifierKey(chainVectors.verifierKey));
    expect(`${key.origin}+${key.keyId}`).toBe(verifierKey.split('+', 2).join('+'));

    const entries = [
      { blockHash: chainVectors.blocks[0].hash, stateRoot: null },
      { blockHash: chainVectors.blocks[1].hash, stateRoot: vectors.stateTrees.at(-1).root },
    ];
    const encoded = entries.map(p.encodeBlockLogEntry);
    expect(encoded.map(p.toHex)).toEqual(entriesHex);
    expect(encoded.map(p.decodeBlockLogEntry)).toEqual(entries);

    const head = { origin: key.origin, size: 2, root: p.merkleRoot(encoded) };
    expect(p.signCheckpoint(head, p.signerFromSeed(p.fromHex(seedHex)))).toBe(checkpoint);
    expect(p.verifyCheckpoint(checkpoint, key)).toEqual(head);
  });
});
