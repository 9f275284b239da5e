import { canonicalJson } from '@pawl/protocol';
import fc from 'fast-check';
import { hashPart, joinMembers } from './parts';

test("however a block's writes are cut into runs, their diff is the canonical JSON of the last values", () => {
  const key = fc.constantFrom('a', 'a"', 'a ', 'ab', 'B', '10', '9', '\n', '\u{1F600}', '\uFB33');
  const runs = fc.array(fc.array(fc.tuple(key, fc.option(fc.integer())), { maxLength: 30 }));
  const property = fc.property(runs, (writes) => {
    const parts = writes.map((run) => run.map(([name, value]) => [name, JSON.stringify(value)]));
    const members = parts.map((diff) => hashPart({ results: [], diff, consumed: [] }).members);
    expect(joinMembers(members)).toBe(canonicalJson(Object.fromEntries(writes.flat())));
  });
  fc.assert(property, { seed: 1 });
});
