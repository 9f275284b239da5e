import { largestValidCut } from './oracle';

describe('the oracle', () => {
  const log = (chain, block, logIndex) => ({ chain, block, logIndex });
  function heads(blocksByChain, within = {}) {
    const entries = Object.entries(blocksByChain);
    const chains = new Map(entries.map(([name, blocks]) => [name, { anchor: 0, blocks: [[], ...blocks] }]));
    const cut = new Map(entries.map(([name, blocks]) => [name, within[name] ?? blocks.length]));
    return Object.fromEntries(largestValidCut(chains, cut));
  }

  test('lets blocks depend on each other, and not logs', () => {
    expect(heads({ a: [['nothing', log('b', 1, 0)]], b: [['nothing', log('a', 1, 0)]] })).toEqual({
      a: 1,
      b: 1,
    });
    expect(heads({ a: [[log('b', 1, 1), 'nothing']], b: [[log('a', 1, 1), 'nothing']] })).toEqual({
      a: 0,
      b: 0,
    });
  });

  test('is transitive', () => {
    const chains = { a: [[], ['nothing']], b: [['nothing', log('a', 2, 0)]], c: [[], [log('b', 1, 0)], []] };
    expect(heads(chains)).toEqual({ a: 2, b: 1, c: 3 });
    expect(heads(chains, { a: 1 })).toEqual({ a: 1, b: 0, c: 1 });
  });

  test('drops what points into a block with an invalid message, and trusts the anchor', () => {
    expect(heads({ a: [['nothing', 'impossible']], b: [[log('a', 0, 0)], [log('a', 1, 0)]] })).toEqual({
      a: 0,
      b: 1,
    });
  });
});
