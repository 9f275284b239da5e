import { createHash } from 'node:crypto';
import { toFrames } from '@pawl/protocol';
import fc from 'fast-check';
import { hashChain, hashEach, hashRows } from './bulk-hash';

const reference = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();
const noise = (seed, length) =>
  createHash('shake128', { outputLength: length + 1 })
    .update(String(seed))
    .digest()
    .subarray(1);
const hex = (bytes) => Buffer.from(bytes).toString('hex');

function expectSameAsOpenSsl(lengths) {
  const bodies = lengths.map((length, i) => noise(i, length));
  const hashes = hashEach({ ...toFrames(bodies), count: bodies.length, skip: 4 });
  expect(hex(hashes)).toBe(hex(Buffer.concat(bodies.map((body) => reference(body)))));
}

test('every length across the padding boundaries hashes as OpenSSL does', () => {
  expectSameAsOpenSsl(Array.from({ length: 450 * 9 }, (_, i) => i % 450));
});

test('so does any mixture of short and very long messages', () => {
  const length = fc.oneof({ weight: 200, arbitrary: fc.nat(400) }, { weight: 1, arbitrary: fc.nat(300_000) });
  fc.assert(fc.property(fc.array(length, { maxLength: 1500, size: 'max' }), expectSameAsOpenSsl), {
    seed: 1,
    numRuns: 15,
  });
});

test.each([0, 1, 7, 8, 9, 257, 8191, 8192, 9000])(
  '%i rows, and a chain of as many links, hash as OpenSSL does',
  (count) => {
    const bytes = noise(count, 64 * count);
    const rows = (width) =>
      Array.from({ length: count }, (_, i) => bytes.subarray(i * width, (i + 1) * width));
    expect(hex(hashRows(1, bytes, 64))).toBe(
      hex(Buffer.concat(rows(64).map((row) => reference(Buffer.of(1), row)))),
    );

    let link = noise('start', 32);
    const actual = hashChain(link, bytes.subarray(0, 32 * count));
    expect(hex(actual)).toBe(hex(Buffer.concat(rows(32).map((row) => (link = reference(link, row))))));
  },
);
