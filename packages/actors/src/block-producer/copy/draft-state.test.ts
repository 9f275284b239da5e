import fc from 'fast-check';
import { scanUnder } from './draft-state';

const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
/** UTF-16 puts the last of these before the one in front of it, and UTF-8 does not. */
const key = fc
  .array(fc.constantFrom('\0', 'a', 'b', '\uffff', '\u{1f600}'), { maxLength: 3 })
  .map((parts) => parts.join(''));

function listed(state, { start, end, reverse }) {
  return [...state]
    .filter(([name, json]) => json !== 'null' && compare(name, start) >= 0 && compare(name, end) < 0)
    .sort(([a], [b]) => (reverse ? -1 : 1) * compare(a, b));
}

test('the pages of a draft are the stored state with its writes applied', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(key, { maxLength: 30 }),
      fc.array(fc.tuple(key, fc.constantFrom('2', 'null', 'null')), { maxLength: 30 }),
      fc.record({ start: key, end: key, limit: fc.integer({ min: 1, max: 4 }), reverse: fc.boolean() }),
      async (keys, writes, scan) => {
        const state = new Map(keys.map((name) => [name, '1']));
        async function scanStored(each) {
          const all = listed(state, each);
          return { entries: all.slice(0, each.limit), more: all.length > each.limit };
        }
        const found = [];
        for (let [rest, more] = [scan, true]; more;) {
          const page = await scanUnder(new Map(writes), { scan: scanStored }, rest);
          expect(page.entries.length).toBeLessThanOrEqual(scan.limit);
          found.push(...page.entries);
          more = page.more;
          if (more)
            rest = scan.reverse
              ? { ...rest, end: page.entries.at(-1)[0] }
              : { ...rest, start: `${page.entries.at(-1)[0]}\0` };
        }
        expect(found).toEqual(listed(new Map([...state, ...writes]), scan));
      },
    ),
    { seed: 1, numRuns: 500 },
  ));
