import { changesBetween } from './changes-between';

it('finds the innermost values that an event changed, added or removed', () => {
  const before = {
    same: [],
    size: 1,
    pending: { end: 1 },
    latest: null,
    chains: [{ name: 'a', head: 1 }],
    list: [1, 2],
  };
  const after = {
    same: [],
    size: 2,
    pending: null,
    latest: { end: 1 },
    chains: [{ name: 'a', head: 2 }],
    list: [1],
  };
  expect(changesBetween(before, after)).toEqual([
    { path: 'size', before: 1, after: 2 },
    { path: 'pending', before: { end: 1 }, after: null },
    { path: 'latest.end', before: undefined, after: 1 },
    { path: 'chains[a].head', before: 1, after: 2 },
    { path: 'list[1]', before: 2, after: undefined },
  ]);
});

it.each([
  [5, { a: 1 }],
  [['x'], { 0: 'x' }],
  [{}, []],
])('shows all of %j and %j, whose shapes differ', (before, after) => {
  expect(changesBetween(before, after)).toEqual([{ path: '', before, after }]);
});

it('takes no inherited property for a field', () => {
  expect(changesBetween({ a: 1 }, { a: 1, constructor: 2 })).toEqual([
    { path: 'constructor', before: undefined, after: 2 },
  ]);
});
