import fc from 'fast-check';
import { canonicalJson } from './canonical-json';

function plainly(value) {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(plainly).join()}]`;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${plainly(item)}`).join()}}`;
}

describe('canonical JSON', () => {
  it('equals a plain implementation on any value', () => {
    const values = fc.oneof(
      fc.jsonValue({ stringUnit: 'binary' }),
      fc.jsonValue({ stringUnit: 'binary-ascii' }),
    );
    fc.assert(
      fc.property(values, (value) => canonicalJson(value) === plainly(value)),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('sorts keys by UTF-16 code units, whatever they look like', () => {
    const value = JSON.parse('{"\ufb33":0,"😀":0,"9":0,"10":0,"__proto__":0,"":0}');
    expect(canonicalJson(value)).toBe('{"":0,"10":0,"9":0,"__proto__":0,"😀":0,"\ufb33":0}');
  });

  it('writes numbers, dates and undefined properties as JSON.stringify does', () => {
    const value = { a: undefined, b: [-0, 1e21, 1e-7, 4.5], c: new Date(0) };
    expect(canonicalJson(value)).toBe('{"b":[0,1e+21,1e-7,4.5],"c":"1970-01-01T00:00:00.000Z"}');
  });

  const cycle = { a: {} };
  cycle.a.b = cycle;
  it.each([
    ['a bigint, at $.a[1]', { a: [0, 1n] }],
    ['NaN, at $["a b"]', { 'a b': NaN }],
    ['undefined, at $[0]', [undefined]],
    ['a function, at $.f', { f() {} }],
    ['an instance of Map, at $', new Map()],
    ['an instance of Uint8Array, at $[0]', [new Uint8Array(1)]],
    ['a string with half of a surrogate pair, at $.s', { s: 'a\ud800' }],
    ['a cycle, at $.a.b', cycle],
  ])('cannot hold %s', (cause, value) => {
    expect(() => canonicalJson(value)).toThrow(new TypeError(`JSON cannot hold ${cause}`));
  });

  it('stops at its depth, and not at the end of the stack', () => {
    const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
    expect(canonicalJson(nested(256))).toHaveLength(512);
    expect(() => canonicalJson(nested(257))).toThrow('nested more than 256 deep');
  });
});
