import fc from 'fast-check';
import { naiveStateTree } from './fixtures/naive-state-tree';
import vectors from './fixtures/proof-vectors.json';
import chainVectors from './fixtures/vectors.json';
import * as p from './index';

const SIGNER = p.signerFromSeed(p.fromHex(chainVectors.testKeySeed));
const KEY = p.parseVerifierKey(chainVectors.verifierKey);
const ENTRIES = vectors.blockLog.entriesHex.map(p.fromHex);
const TREE = naiveStateTree(vectors.stateTrees.at(-1).state);
const { receipts: RECEIPTS, ...BLOCK } = { ...chainVectors.blocks[1], diff: undefined };
const HASH = p.sha256Hex('any');

function logProofOf({ index = 1, entries = ENTRIES, origin = `${KEY.origin}/blocks`, signer = SIGNER } = {}) {
  const checkpoint = p.signCheckpoint({ origin, size: entries.length, root: p.merkleRoot(entries) }, signer);
  return p.formatTlogProof({ index, hashes: p.inclusionProofIn(p.entryHashes(entries), index), checkpoint });
}

const IN_LOG = { stateRoot: TREE.root, logProof: logProofOf() };
const stateProof = (key) => ({ ...TREE.prove(key), block: 1, blockHash: BLOCK.hash, ...IN_LOG });
const receiptProof = (position) => ({
  receipt: RECEIPTS[position],
  hashes: p.inclusionProofIn(p.entryHashes(RECEIPTS.map(p.receiptEntry)), position),
  block: BLOCK,
  ...IN_LOG,
});

const PRESENT = stateProof('order/1');
const ABSENT = Array.from({ length: 100 }, (_, i) => stateProof(`absent/${i}`));
const AT_LEAF = ABSENT.find(({ other, siblings }) => other !== null && siblings.length > 1);
const AT_EMPTY = ABSENT.find(({ other }) => other === null);
const RECEIPT = receiptProof(1);
const OWN_LEAF = {
  keyHash: p.sha256Hex(PRESENT.key),
  valueHash: p.sha256Hex(p.canonicalJson(PRESENT.value)),
};

/** The two children of the node above the leaf of `PRESENT`. */
const CHILDREN = p.goesRight(OWN_LEAF.keyHash, PRESENT.siblings.length - 1)
  ? [PRESENT.siblings[0], p.stateLeafHash(OWN_LEAF)]
  : [p.stateLeafHash(OWN_LEAF), PRESENT.siblings[0]];

const refusal = (cause) =>
  expect.objectContaining({ name: 'VerificationError', message: expect.stringContaining(cause) });

describe('a state proof', () => {
  it('shows a value, or an absence at an empty subtree or at another leaf, and gives its checkpoint', () => {
    for (const proof of [PRESENT, AT_EMPTY, AT_LEAF])
      expect(p.checkStateProof(proof, KEY)).toEqual({
        origin: 'example.com/main/blocks',
        size: 2,
        root: p.merkleRoot(ENTRIES),
      });
  });

  it.each([
    ['another value', { value: { ...PRESENT.value, price: 2 } }, 'do not lead to its state root'],
    ['another key', { key: 'order/2' }, 'do not lead to its state root'],
    ['a sibling too few', { siblings: PRESENT.siblings.slice(0, -1) }, 'do not lead to its state root'],
    ['a sibling too many', { siblings: [p.ZERO_HASH, ...PRESENT.siblings] }, 'do not lead to its state root'],
    ['a path longer than a hash', { siblings: Array(257).fill(HASH) }, 'more than 256 siblings'],
    [
      'a sibling that is cut',
      { siblings: PRESENT.siblings.with(2, 'abcd') },
      'sibling 2 of the proof is not a hash',
    ],
    ['a value and another leaf', { other: OWN_LEAF }, 'must have null as its other leaf'],
    ['a present key as absent', { value: null }, 'do not lead to its state root'],
    ['its own leaf as the other', { value: null, other: OWN_LEAF }, 'so the key is not absent'],
    [
      'a root that is not in the log',
      { ...naiveStateTree({ a: 1 }).prove('a'), stateRoot: naiveStateTree({ a: 1 }).root },
      'in the block log: the proof does not put',
    ],
    ['another block hash', { blockHash: HASH }, 'in the block log: the proof does not put'],
    ['another block number', { block: 0 }, 'that of block 1, not of block 0'],
    ['a block number as text', { block: '1' }, 'no block number'],
    ['a number that JSON cannot hold', { value: JSON.parse('1e999') }, 'in the value: JSON cannot hold'],
    [
      'a value nested too deep',
      { value: JSON.parse('['.repeat(50_000) + ']'.repeat(50_000)) },
      'in the value: JSON is nested',
    ],
  ])('is refused with %s', (_, change, cause) => {
    expect(() => p.checkStateProof({ ...PRESENT, ...change }, KEY)).toThrow(refusal(cause));
  });

  it('cannot pass an inner node off as the leaf of another key', () => {
    const above = { ...PRESENT, value: null, siblings: PRESENT.siblings.slice(1) };
    const other = { keyHash: CHILDREN[0], valueHash: CHILDREN[1] };
    expect(() => p.checkStateProof({ ...above, other }, KEY)).toThrow(p.VerificationError);
    // At the root no path must be shared, so only the prefix of the hash tells the two kinds of node apart.
    const { siblings } = stateProof('balance/ana');
    const leaf = p.stateLeafHash({ keyHash: p.sha256Hex('balance/ana'), valueHash: p.sha256Hex('"100"') });
    const [keyHash, valueHash] = p.goesRight(p.sha256Hex('balance/ana'), 0)
      ? [siblings[0], leaf]
      : [leaf, siblings[0]];
    expect(p.stateParentHash(keyHash, valueHash)).toBe(TREE.root);
    expect(() => p.checkStateProof({ ...above, siblings: [], other: { keyHash, valueHash } }, KEY)).toThrow(
      refusal('do not lead to its state root'),
    );
  });

  it("is refused if the other leaf is off the key's path, even under a root that holds it there", () => {
    const keys = ['a', 'b', 'c', 'd'];
    const [left, right] = [false, true].map((side) =>
      keys.find((key) => p.goesRight(p.sha256Hex(key), 0) === side),
    );
    const other = { keyHash: p.sha256Hex(right), valueHash: HASH };
    const root = p.stateParentHash(p.stateLeafHash(other), HASH);
    expect(() => p.verifyStatePath(left, null, { siblings: [HASH], other }, root)).toThrow(
      refusal("not on the key's path"),
    );
  });

  it('cannot pass half of a surrogate pair off as U+FFFD', () => {
    const tree = naiveStateTree({ '\ufffd': 1 });
    const logProof = logProofOf({ entries: [ENTRIES[0], p.fromHex(BLOCK.hash + tree.root)] });
    const proof = { ...PRESENT, ...tree.prove('\ufffd'), stateRoot: tree.root, logProof };
    expect(p.checkStateProof(proof, KEY).size).toBe(2);
    expect(() => p.checkStateProof({ ...proof, key: '\ud800' }, KEY)).toThrow(refusal('in the key'));
  });
});

describe('a receipt proof', () => {
  it('shows each receipt of a block, whatever its reason, with or without a state root', () => {
    for (const position of RECEIPTS.keys())
      expect(p.checkReceiptProof(receiptProof(position), KEY).size).toBe(2);
    const logProof = logProofOf({ entries: [ENTRIES[0], p.fromHex(BLOCK.hash), ENTRIES[0]] });
    const receipt = { ...RECEIPT.receipt, reason: 'anything' };
    expect(p.checkReceiptProof({ ...RECEIPT, receipt, stateRoot: null, logProof }, KEY).size).toBe(3);
  });

  it.each([
    ['another output', { receipt: { ...RECEIPT.receipt, output: 'more' } }, 'in the receipts of block 1'],
    ['a field that was added', { receipt: { ...RECEIPT.receipt, paid: true } }, 'in the receipts of block 1'],
    ['another receipt', { receipt: RECEIPTS[0] }, 'in the receipts of block 1'],
    [
      'an index outside the block',
      { receipt: { ...RECEIPT.receipt, index: 99 } },
      'block 1 has no transaction 99',
    ],
    ['a hash too few', { hashes: RECEIPT.hashes.slice(1) }, `must have ${RECEIPT.hashes.length} hashes`],
    ['a hash too many', { hashes: [...RECEIPT.hashes, HASH] }, `must have ${RECEIPT.hashes.length} hashes`],
    ['another header', { block: { ...BLOCK, receiptsRoot: HASH } }, 'block 1 does not match its hash'],
    ['a state root left out', { stateRoot: null }, 'in the block log: the proof does not put'],
    [
      'the entry of another block',
      { logProof: logProofOf({ index: 0, entries: ENTRIES.toReversed() }) },
      'that of block 0, not of block 1',
    ],
  ])('is refused with %s', (_, change, cause) => {
    expect(() => p.checkReceiptProof({ ...RECEIPT, ...change }, KEY)).toThrow(refusal(cause));
  });
});

describe.each([
  ['a value', p.checkStateProof, PRESENT],
  ['an absence', p.checkStateProof, AT_LEAF],
  ['a receipt', p.checkReceiptProof, RECEIPT],
])('the proof of %s', (_, check, proof) => {
  const stranger = p.signerFromSeed(new Uint8Array(32).fill(9));

  it.each([
    ['the log of transactions', logProofOf({ origin: KEY.origin })],
    ["another chain's block log", logProofOf({ origin: 'example.com/other/blocks' })],
    ['a log that another key signed', logProofOf({ signer: stranger })],
  ])('is refused if it ends in %s', (_, logProof) => {
    expect(() => check({ ...proof, logProof }, KEY)).toThrow(
      refusal('not signed by example.com/main/blocks'),
    );
  });

  it('is refused under the key of another chain, or of another node', () => {
    for (const key of [
      p.verifierKeyOf('example.com/other', SIGNER.publicKey),
      p.verifierKeyOf(KEY.origin, stranger.publicKey),
    ])
      expect(() => check(proof, p.parseVerifierKey(key))).toThrow(p.VerificationError);
  });

  it('is refused wherever its logProof is cut', () => {
    for (let length = 0; length < proof.logProof.length; length++)
      expect(() => check({ ...proof, logProof: proof.logProof.slice(0, length) }, KEY)).toThrow(
        refusal('in the block log'),
      );
  });

  it('is refused, without a crash, with any JSON or nothing in place of any part', () => {
    const places = placesIn(JSON.parse(JSON.stringify(proof))).filter((place) => place.at(-1) !== 'reason');
    const junk = fc.oneof(
      fc.jsonValue({ stringUnit: 'binary' }),
      fc.constantFrom(undefined, null, [], {}, '', 0, HASH, [HASH], { toString: 1 }),
    );
    fc.assert(
      fc.property(fc.constantFrom(...places), junk, (place, value) => {
        const changed = replaced(proof, place, value);
        fc.pre(JSON.stringify(changed) !== JSON.stringify(proof));
        expect(() => check(changed, KEY)).toThrow(p.VerificationError);
      }),
      { seed: 19, numRuns: 1000 },
    );
  });
});

function placesIn(json, place = []) {
  if (typeof json !== 'object' || json === null) return [place];
  return [place, ...Object.entries(json).flatMap(([name, inner]) => placesIn(inner, [...place, name]))];
}

function replaced(json, [name, ...rest], value) {
  if (name === undefined) return value;
  const inner = replaced(json[name], rest, value);
  return Array.isArray(json) ? json.with(Number(name), inner) : { ...json, [name]: inner };
}
