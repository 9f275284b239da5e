import vectors from './fixtures/proof-vectors.json';
import * as p from './index';

const note = vectors.blockLog.checkpoint;
const logKey = vectors.blockLog.verifierKey;
const signer = (n) => p.signerFromSeed(new Uint8Array(32).fill(n));
const key = (n, name = `w${n}.example`) => p.witnessKeyOf(name, signer(n).publicKey);
const line = (n, text = note) => p.cosign(text, `w${n}.example`, signer(n), 1000);
const mlDsaKey = `pq.example+01020304+${p.toBase64(new Uint8Array(1313).fill(6))}`;
const mlDsaLine = `— pq.example ${p.toBase64(Uint8Array.of(1, 2, 3, 4, ...new Uint8Array(2428)))}\n`;
const invalid = (text) =>
  expect.objectContaining({ code: 'invalid', message: expect.stringContaining(text) });

describe('a cosignature', () => {
  const first = p.parseWitnessKey(key(1));

  it('matches the known answer', () => {
    const { seedHex, verifierKey, time, line: known } = vectors.cosignature;
    const witness = p.signerFromSeed(p.fromHex(seedHex));
    expect(p.witnessKeyOf('witness.example/w1', witness.publicKey)).toBe(verifierKey);
    expect(p.cosign(note, 'witness.example/w1', witness, time)).toBe(known);
    expect(p.cosignatureBy(note + known, p.parseWitnessKey(verifierKey))).toBe(known);
  });

  it('is found among lines of unknown keys and kinds', () => {
    expect(p.cosignatureBy(note + mlDsaLine + line(2) + line(1), first)).toBe(line(1));
  });

  const retimed = p.fromBase64(line(1).trim().split(' ')[2]);
  retimed[11] ^= 1;
  it.each([
    ['is missing', line(2)],
    ['is of another checkpoint', line(1, note.replace('\n2\n', '\n3\n'))],
    ['has another time', `— w1.example ${p.toBase64(retimed)}\n`],
    ['is cut short', `— w1.example ${p.toBase64(retimed.subarray(0, 7))}\n`],
    ['is no signature line', '<html>\n'],
    ['signs the log’s signature too, after an empty line', `\n${line(1, `${note}\n${line(2)}`)}`],
  ])('does not count if it %s', (_, answer) => {
    expect(p.cosignatureBy(note + answer, first)).toBeNull();
  });

  it('has a key that cannot be mistaken for a log’s', () => {
    expect(() => p.parseWitnessKey(logKey)).toThrow(invalid('this is the key of a log'));
    expect(() => p.parseVerifierKey(key(1))).toThrow(invalid('this is the key of a witness'));
    expect(() => p.parseWitnessKey(`x${key(1)}`)).toThrow(invalid('do not match'));
  });
});

describe('a request to a witness', () => {
  const request = { oldSize: 1, proof: ['ab'.repeat(32)], note };
  const hash = `${p.toBase64(p.fromHex(request.proof[0]))}\n`;

  it('is written and read as the spec says', () => {
    expect(p.formatAddCheckpoint(request)).toBe(`old 1\n${hash}\n${note}`);
    expect(p.parseAddCheckpoint(`old 1\n${hash}\n${note}`)).toEqual(request);
    expect(p.parseAddCheckpoint(`old 0\n\n${note}`)).toEqual({ oldSize: 0, proof: [], note });
    expect(p.parseAddCheckpoint(`old 1\n${hash.repeat(63)}\n${note}`).proof).toHaveLength(63);
  });

  it('may hold a checkpoint whose origin is not the name of its key', () => {
    const foreign = p.signNote(`go.sum database tree\n7\n${hash}extension\n`, 'sum.example', signer(1));
    expect(p.parseCheckpoint(foreign)).toEqual({
      origin: 'go.sum database tree',
      size: 7,
      root: request.proof[0],
    });
    const named = p.parseVerifierKey(p.verifierKeyOf('sum.example', signer(1).publicKey));
    expect(() => p.verifyCheckpoint(foreign, named)).toThrow('not of sum.example');
  });

  it.each([
    ['no empty line', 'old 0\n'],
    ['line 1', `old 01\n\n${note}`],
    ['line 1', `old -1\n\n${note}`],
    ['line 1', `old 0\r\n\n${note}`],
    ['line 2', `old 1\nAAAA\n\n${note}`],
    ['more than 63', `old 1\n${hash.repeat(64)}\n${note}`],
    ['signature lines', `old 0\n\n${note.trimEnd()}`],
    ['not a size', `old 0\n\n${note.replace('\n2\n', '\ntwo\n')}`],
  ])('is refused with "%s"', (failure, body) => {
    expect(() => p.parseAddCheckpoint(body)).toThrow(invalid(failure));
  });
});

describe('a policy', () => {
  const three = [1, 2, 3].map((n) => `witness w${n} ${key(n)}\n`).join('');
  const text = `# Ours\n log\t${logKey} https://log.example \n\n${three}witness w4 ${key(4)} https://w4.example/witness
group two 2 w1 w2 w3\ngroup both all two w4\nquorum both\n`;
  const policy = p.parsePolicy(text);

  it('lists logs and witnesses, however the file was saved', () => {
    expect(policy.logs).toMatchObject([{ key: { origin: 'example.com/main/blocks' } }]);
    expect(policy.witnesses.slice(2)).toMatchObject([
      { name: 'w3', key: { origin: 'w3.example' }, url: null },
      { name: 'w4', url: 'https://w4.example/witness' },
    ]);
    const saved = p.parsePolicy(`\uFEFF${text.replaceAll('\n', '\r\n').trimEnd()}`);
    expect(JSON.stringify(saved)).toBe(JSON.stringify(policy));
  });

  it.each([
    ['w1 w2 w4', true],
    ['w1 w2 w3', false],
    ['w1 w4', false],
    ['two both w4', false],
  ])('counts %s as %s', (names, met) => {
    expect(p.meetsQuorum(policy, new Set(names.split(' ')))).toBe(met);
  });

  it('says who signed and what is needed, and counts a witness once', () => {
    p.verifyQuorum(note + line(4) + mlDsaLine + line(3) + line(1), policy);
    p.verifyQuorum(note, p.parsePolicy('quorum none'));
    expect(() => p.verifyQuorum(note + line(1) + line(1) + line(4), policy)).toThrow(
      new p.VerificationError(
        'only w1, w4 cosigned the checkpoint, and the policy needs 2 of (2 of (w1, w2, w3), w4)',
      ),
    );
    expect(() => p.verifyQuorum(note, policy)).toThrow('no witness of the policy cosigned');
  });

  it('allows a witness whose key it cannot verify, and never counts it', () => {
    const mixed = p.parsePolicy(`${three}witness pq ${mlDsaKey}\ngroup g any pq w1\nquorum g`);
    expect(p.meetsQuorum(mixed, new Set(['pq']))).toBe(false);
    expect(() => p.verifyQuorum(note + mlDsaLine, mixed)).toThrow(p.VerificationError);
    p.verifyQuorum(note + line(1), mixed);
  });

  it.each([
    ['starts with log, witness, group or quorum', 'witnes w4'],
    ['control character', '# \0'],
    ['write "log KEY"', 'log'],
    ['write "witness NAME KEY"', `witness ${key(4)}`],
    ['write "witness NAME KEY"', `witness w4 ${key(4)} https://w4.example # ours`],
    ['has the form', 'witness w4 https://w4.example'],
    ['the key of a log', `witness w4 ${logKey}`],
    ['the key of a witness', `log ${key(4)}`],
    ['w1 has this public key already', `witness w4 ${key(1, 'other.example')}`],
    ['has this public key already', `log ${logKey}\nlog ${logKey}`],
    ['w1 is taken', `witness w1 ${key(4)}`],
    ['w1 is taken', 'group w1 any w2'],
    ['reserved', `witness none ${key(4)}`],
    ['"none" cannot be a member', 'group g any none'],
    ['write "group NAME', 'group g any'],
    ['from 1 to 2, not "0"', 'group g 0 w1 w2'],
    ['from 1 to 2, not "3"', 'group g 3 w1 w2'],
    ['from 1 to 2, not "0x1"', 'group g 0x1 w1 w2'],
    ['may count only once', 'group g 2 w1 w1'],
    ['may count only once', 'group g any w1\ngroup h any w1'],
    ['no earlier line', 'group g any g'],
    ['no earlier line', 'quorum g'],
    ['write "quorum NAME"', 'quorum 2 w1 w2'],
    ['only one quorum line', 'quorum none\nquorum w1'],
    ['can never be met', `witness pq ${mlDsaKey}\ngroup g all pq w1\nquorum g`],
  ])('is refused with its line and "%s"', (failure, lines) => {
    const parse = () => p.parsePolicy(`${three}${lines}\n`);
    expect(parse).toThrow(invalid(failure));
    expect(parse).toThrow(invalid(`line ${3 + lines.split('\n').length} of the policy: `));
  });

  it('is refused without a quorum', () => {
    expect(() => p.parsePolicy(three)).toThrow(invalid('no line "quorum NAME"'));
  });
});
