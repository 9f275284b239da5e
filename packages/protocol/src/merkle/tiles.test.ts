import fc from 'fast-check';
import { entryBundle, formatTilePath, parseTilePath, tileWidth } from './tiles';

const tiles = fc.record({
  level: fc.oneof(fc.nat(63), fc.constant('entries')),
  index: fc.oneof(fc.nat(2000), fc.maxSafeNat()),
  width: fc.oneof(fc.constant(256), fc.integer({ min: 1, max: 255 })),
});

describe('a tile path', () => {
  it('groups the index in threes', () => {
    expect(formatTilePath({ level: 0, index: 1234067, width: 256 })).toBe('tile/0/x001/x234/067');
    expect(formatTilePath({ level: 'entries', index: 0, width: 7 })).toBe('tile/entries/000.p/7');
  });

  it('parses back to its tile', () => {
    fc.assert(
      fc.property(tiles, (tile) => void expect(parseTilePath(formatTilePath(tile))).toEqual(tile)),
      { seed: 1 },
    );
  });

  it.each([
    ...['0/0', '0/0000', '00/000', '64/000', '0/x000/001', '0/001/002', '0/x001', '0/000/', '0/../000'],
    ...['0/000.p/0', '0/000.p/256', '0/000.p/257', '0/000.p/01', '0/000\n', '0/x999/x999/x999/x999/x999/999'],
  ])('has no spelling %j', (path) => {
    expect(parseTilePath(`tile/${path}`)).toBeUndefined();
  });

  it('never names the same tile after an edit', () => {
    const edit = fc.tuple(fc.nat(), fc.nat(2), fc.stringMatching(/^[0-9x./p]{0,2}$/));
    fc.assert(
      fc.property(tiles, edit, (tile, [n, cut, added]) => {
        const path = formatTilePath(tile);
        const at = n % path.length;
        const edited = path.slice(0, at) + added + path.slice(at + cut);
        if (edited !== path) expect(parseTilePath(edited)).not.toEqual(tile);
      }),
      { seed: 2, numRuns: 2000 },
    );
  });
});

it('sizes the tiles of a tree', () => {
  const widths = [
    [0, 272],
    [0, 273],
    [0, 274],
    ['entries', 273],
    [1, 0],
    [1, 1],
    [2, 0],
    [3, 0],
  ];
  expect(widths.map(([level, index]) => tileWidth(level, index, 70_000))).toEqual([
    256, 112, 0, 112, 256, 17, 1, 0,
  ]);
});

it('bundles ids behind 2-byte lengths', () => {
  const [a, b] = [Array(32).fill(1), Array(32).fill(2)];
  expect([...entryBundle([Uint8Array.from(a), Uint8Array.from(b)])]).toEqual([0, 32, ...a, 0, 32, ...b]);
});
