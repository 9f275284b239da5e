import { linkTo, parseRoute } from './views';

it.each([
  ['system', {}],
  ['actors', { address: 'main/block-producer' }],
  ['journal', { at: 12, chain: 'main' }],
  ['chains', { chain: 'main', block: 'pending', reverted: true, from: 0 }],
  ['state', { chain: 'main', key: '\0pawl/a b+c&d=#?%41/../\n<b>😀' }],
])('reads back the link to %s with %j', (view, params) => {
  const { hash } = new URL(linkTo(view, params), 'http://localhost/');
  expect(parseRoute(hash)).toEqual({ view, params });
});

it.each([
  ['#/nope', 'There is no view named "nope".', '#/system'],
  ['#/constructor', 'There is no view named "constructor".', '#/system'],
  ['#/system/more', 'The system view has no part named "more".', '#/system'],
  [
    '#/chains/main?block=abc',
    'In the address, block must be a whole number, latest or pending, not "abc".',
    '#/chains/main',
  ],
  ['#/journal?at=-1', 'In the address, at must be a whole number, not "-1".', '#/journal'],
  ['#/journal?at=1&at=2', 'The address has "at" twice.', '#/journal'],
  ['#/state/main?toString=1', 'The state view takes no "toString".', '#/state/main'],
])('says what is wrong with %s', (hash, problem, back) => {
  expect(parseRoute(hash)).toEqual({ view: null, problem, back });
});

it.each(['', '#', '#/'])('opens the System view for "%s"', (hash) => {
  expect(parseRoute(hash).view).toBe('system');
});
