import { listingOf, PAGE_TXS } from './tx-listing';

const range = { start: 100, end: 163 };
const all = Array.from({ length: 63 }, (_, i) => 100 + i);

it.each([[undefined], [all.filter((index) => index % 2 === 1)]])(
  'reaches each of %j once, going forth',
  (only) => {
    const seen = [];
    for (let from = range.start; from !== undefined;) {
      const { indexes, pages } = listingOf(range, { from }, only);
      seen.push(...indexes);
      from = pages.Later;
    }
    expect(seen).toEqual(only ?? all);
    const { Last } = listingOf(range, {}, only).pages;
    expect(listingOf(range, { from: Last }, only)).toMatchObject({
      indexes: (only ?? all).slice(-PAGE_TXS),
      pages: { First: (only ?? all)[0], Later: undefined },
    });
  },
);
