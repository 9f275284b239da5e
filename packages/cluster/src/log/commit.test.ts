import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { TransientError } from '../errors';
import { decodeCommit, encodeCommit, EMPTY_FINGERPRINT } from './commit';

const HEADER_BYTES = 32;
const record = fc.record({
  stream: fc.stringMatching(/^[a-z0-9_-]{1,8}$/),
  payload: fc.uint8Array({ maxLength: 20 }).map((bytes) => Buffer.from(bytes)),
});
const commits = fc.tuple(fc.maxSafeNat(), fc.array(record, { minLength: 1 })).map(([first, records]) => ({
  previous: EMPTY_FINGERPRINT,
  records: records.map((each, i) => ({ ...each, offset: Math.floor(first / 2) + i })),
}));

/** With the length and checksum that let it reach the records. */
function refitted(bytes: Buffer) {
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(crc32(bytes.subarray(8)), 4);
  return bytes;
}

it('decodes what was encoded', () => {
  const property = fc.property(commits, (commit) => {
    expect(decodeCommit(encodeCommit(commit))).toEqual(commit);
  });
  fc.assert(property, { seed: 1 });
});

it('gives records that account for every byte, or a setback, even where the checksum fits', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(300), fc.uint8Array({ maxLength: 8 }));
  const property = fc.property(commits, edit, (commit, [where, dropped, added]) => {
    const whole = encodeCommit(commit);
    const at = HEADER_BYTES + (where % (whole.length - HEADER_BYTES + 1));
    const bytes = refitted(Buffer.concat([whole.subarray(0, at), added, whole.subarray(at + dropped)]));
    let records;
    try {
      ({ records } = decodeCommit(bytes));
    } catch (error) {
      return error instanceof TransientError;
    }
    let next = HEADER_BYTES;
    for (const { payload } of records) {
      if (payload.length !== bytes.readUInt32BE(next)) return false;
      next = bytes.indexOf(0, next + 4) + 1 + payload.length;
    }
    return next === bytes.length;
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

it('refuses a name without an end, whose length would lead back to the same record', () => {
  const bytes = refitted(Buffer.concat([Buffer.alloc(HEADER_BYTES), Buffer.of(0, 0, 0, HEADER_BYTES, 97)]));
  expect(() => decodeCommit(bytes)).toThrow('cut short');
});
