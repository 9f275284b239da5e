import { toUtf8 } from '@pawl/protocol';
import fc from 'fast-check';
import { formatResult, formatWrites } from '../block-producer/results';
import { feedResults, feedWrites } from './feed';

function fedBy(feed, text) {
  const writes = [];
  const add = (bytes, ...at) =>
    writes.push([0, 2].map((i) => Buffer.from(bytes).toString('utf8', at[i], at[i + 1])));
  feed({ add }, toUtf8(text));
  return writes;
}

const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom('\t', '\n', '"', '\\', '\0', '\ufeff', 'é') }),
);
const writes = fc.array(
  fc.tuple(
    text,
    fc.oneof(fc.constant(null), fc.nat(), text).map((value) => JSON.stringify(value)),
  ),
);
const resultOf = ([reason, writes]) =>
  formatResult({
    index: 0,
    id: 'ab',
    code: null,
    reason,
    gasUsed: 0,
    outputJson: '"\\t"',
    logsJson: [],
    consumedJson: [],
    writes,
  });

test('the writes that are fed are those that were formatted, whatever their keys hold', () => {
  const property = fc.property(fc.array(fc.tuple(fc.option(text), writes)), (results) => {
    const all = results.flatMap(([, each]) => each);
    expect(fedBy(feedResults, results.map(resultOf).join(''))).toEqual(all);
    expect(fedBy(feedWrites, formatWrites(all))).toEqual(all);
  });
  fc.assert(property, { seed: 1 });
});

test.each(['{}\tnull', '{}\n{}\tnull\n', '{}\tnull\t"key"\n', '{}\tnull\t"key"\t\n'])(
  '%j is refused',
  (cut) => {
    expect(() => fedBy(feedResults, cut)).toThrow(/cut short|lacks its value/);
  },
);
