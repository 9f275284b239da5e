import fc from 'fast-check';
import { decodePlacement, encodePlacement, fromHex, resultsOf, ZERO_HASH } from './index';

const results = fc.array(
  fc.oneof(
    fc.record({ index: fc.maxSafeNat(), id: fc.stringMatching(/^[0-9a-f]{64}$/), duplicate: fc.boolean() }),
    fc.record({
      error: fc.record({
        code: fc.constantFrom('too_large', 'rejected'),
        detail: fc.string({ unit: 'binary' }),
      }),
    }),
  ),
);

const placementOf = (list) => ({
  ids: fromHex(list.map((result) => result.id ?? ZERO_HASH).join('')),
  indexes: Float64Array.from(list, (result) => result.index ?? NaN),
  duplicates: Uint8Array.from(list, (result) => +result.duplicate),
  errors: new Map(list.flatMap((result, i) => (result.error ? [[i, result.error]] : []))),
});

describe('a placement', () => {
  it('gives the same results after a trip through its encoding', () => {
    fc.assert(
      fc.property(results, (list) => {
        expect(resultsOf(decodePlacement(encodePlacement(placementOf(list))))).toEqual(list);
      }),
      { seed: 1 },
    );
  });

  it('has the documented bytes', () => {
    const id = 'ab'.repeat(32);
    const bytes = encodePlacement(placementOf([{ index: 2 ** 32 + 2, id, duplicate: true }]));
    expect(bytes).toEqual(fromHex(`00000001${id}000000010000000201`));
  });

  it('that is cut or damaged is refused, or still well formed', () => {
    const outcomes = new Set();
    fc.assert(
      fc.property(results, fc.nat(), fc.option(fc.nat(255)), (list, n, byte) => {
        const bytes = encodePlacement(placementOf(list));
        const at = n % bytes.length;
        try {
          const decoded = resultsOf(
            decodePlacement(byte === null ? bytes.subarray(0, at) : bytes.with(at, byte)),
          );
          outcomes.add(
            decoded.every((r) =>
              r.error ? typeof r.error.detail === 'string' : Number.isSafeInteger(r.index),
            ),
          );
        } catch (error) {
          outcomes.add(error.code);
        }
      }),
      { seed: 2, numRuns: 500 },
    );
    expect(outcomes).toEqual(new Set([true, 'invalid']));
  });
});
