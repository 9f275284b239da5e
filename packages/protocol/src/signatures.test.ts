import fc from 'fast-check';
import vectors from './fixtures/vectors.json';
import * as p from './index';

const { origin, batches, blocks, inclusion } = vectors;
const signer = p.signerFromSeed(p.fromHex(vectors.testKeySeed));
const stranger = p.signerFromSeed(new Uint8Array(32).fill(7));
const key = p.parseVerifierKey(vectors.verifierKey);
const { checkpoint, root } = batches[2];
const text = checkpoint.slice(0, checkpoint.indexOf('\n\n') + 1);
const signatureOf = (note) => note.slice(note.lastIndexOf('\n\n') + 2);

/** Seeded texts that differ from this one by a small edit. */
function editsOf(original) {
  const added = fc.constantFrom('', '\n', '\r', ' ', '0', 'A', '=', '+', '—', '\0', '\ud800');
  return fc
    .sample(fc.tuple(fc.nat(original.length), fc.nat(2), added), { seed: 1, numRuns: 800, unbiased: true })
    .map(([at, cut, insert]) => original.slice(0, at) + insert + original.slice(at + cut))
    .filter((edited) => edited !== original);
}

describe('a verifier key', () => {
  it('may have plus signs in its base64, and space around it', () => {
    const publicKey = new Uint8Array(32).fill(0xfb);
    const written = p.verifierKeyOf('a.example/é', publicKey);
    expect(written.split('+').length).toBeGreaterThan(3);
    expect(p.parseVerifierKey(` ${written}\r\n`)).toMatchObject({ origin: 'a.example/é', publicKey });
  });

  it('is refused after any edit inside it', () => {
    for (const edited of editsOf(vectors.verifierKey).filter((edit) => edit.trim() !== vectors.verifierKey))
      expect(() => p.parseVerifierKey(edited)).toThrow(p.PawlError);
  });

  it.each(['', 'a b', 'a+b', 'a\nb', 'a\u00a0b'])('cannot be named %j', (name) => {
    expect(() => p.verifierKeyOf(name, signer.publicKey)).toThrow('an origin must not');
  });
});

describe('a checkpoint', () => {
  it("may carry others' signatures, even under the same name, and extension lines", () => {
    const others = ['witness.example', origin].map((name) => signatureOf(p.signNote(text, name, stranger)));
    expect(p.verifyCheckpoint(checkpoint + others.join(''), key)).toEqual({ origin, size: 5, root });
    expect(p.verifyCheckpoint(p.signNote(`${text}more\n`, origin, signer), key).size).toBe(5);
  });

  it("is refused with only others' signatures, or with a wrong one of ours beside a right one", () => {
    expect(() => p.verifyCheckpoint(p.signNote(text, origin, stranger), key)).toThrow('is not signed by');
    expect(() => p.verifyCheckpoint(checkpoint + signatureOf(batches[1].checkpoint), key)).toThrow(
      'is wrong',
    );
  });

  it.each([
    [text.replace('main', 'side'), 'is of example.com/side'],
    [text.replace('\n5\n', '\n05\n'), 'not a size'],
    [text.replace('\n5\n', '\n9007199254740993\n'), 'not a size'],
    [`${origin}\n5\nAAAA\n`, 'not a hash'],
    [`${text}\nmore\n`, 'empty line'],
    [`${text}\t\n`, 'control character'],
  ])('is refused, though signed, when it is %j', (malformed, cause) => {
    expect(() => p.verifyCheckpoint(p.signNote(malformed, origin, signer), key)).toThrow(cause);
  });

  it('is refused after any edit', () => {
    for (const edited of editsOf(checkpoint))
      expect(() => p.verifyCheckpoint(edited, key)).toThrow(p.VerificationError);
  });
});

describe('a tlog-proof', () => {
  const proof = p.formatTlogProof({ ...inclusion, checkpoint });
  const { id } = vectors.txs[1];

  it('is a header, an index, hashes, an empty line and the checkpoint', () => {
    const hashes = inclusion.hashes.map((hash) => `${Buffer.from(hash, 'hex').toString('base64')}\n`);
    expect(proof).toBe(`c2sp.org/tlog-proof@v1\nindex 1\n${hashes.join('')}\n${checkpoint}`);
  });

  it('proves its own transaction and no other, with or without an extra line', () => {
    expect(p.verifyTlogProof(proof, id, key)).toEqual({ origin, size: 5, root, index: 1 });
    expect(p.verifyTlogProof(proof.replace('index', 'extra AAAA\nindex'), id, key).index).toBe(1);
    expect(() => p.verifyTlogProof(proof, vectors.txs[0].id, key)).toThrow(p.VerificationError);
  });

  it('is refused after any edit', () => {
    for (const edited of editsOf(proof))
      expect(() => p.verifyTlogProof(edited, id, key)).toThrow(p.VerificationError);
  });
});

const headers = blocks.map((block) => p.signBlock(origin, block, signer));

describe.each([
  ['batch', batches, p.signBatch, p.verifyBatch],
  ['block', headers, p.signBlock, p.verifyBlock],
])('a %s', (_, [genesis, header], sign, verify) => {
  it('is refused with any field changed, missing, or of another type', () => {
    for (const [field, value] of Object.entries(header)) {
      const changed =
        typeof value === 'number' ? [value + 1, String(value)] : [`f${value.slice(1, -1)}0`, [value]];
      for (const other of [...changed, undefined, null])
        expect(() => verify({ ...header, [field]: other }, key)).toThrow(p.VerificationError);
    }
  });

  it('is refused from another key, and from another chain of the same key', () => {
    expect(() => verify(sign(origin, header, stranger), key)).toThrow('is not signed by');
    expect(() => verify(sign('example.com/side', header, signer), key)).toThrow('is not of example.com/main');
  });

  it.each([
    [{ number: 2 }, 'came after'],
    [{ parent: p.ZERO_HASH }, 'as its parent'],
    [{ start: 1 }, 'does not start where'],
    [{ timestamp: 1 }, 'older than its parent'],
    [{ end: 0 }, 'is empty'],
    [{ number: 0 }, 'is not empty'],
  ])('is refused, though signed, with %j', (change, cause) => {
    expect(() => verify(sign(origin, { ...header, ...change }, signer), key, genesis)).toThrow(cause);
  });
});

it("refuses a batch that carries another batch's checkpoint", () => {
  expect(() => p.verifyBatch({ ...batches[1], checkpoint }, key)).toThrow("another tree's checkpoint");
});
