import fc from 'fast-check';
import { planSegment } from './plan';
import { join, summaryOf } from './summary';

const EVENT = fc.record({
  type: fc.constantFrom('TxsSequenced', 'TxsSequenced', 'BatchSigned', 'SegmentArchived'),
  bytes: fc.integer({ min: 1, max: 5 }),
  endsSummary: fc.boolean(),
});

/** A stream with an event at each even offset, whose summaries are recalled or not. */
function streamOf(events, recalls) {
  const all = events.map(({ type, bytes }, i) =>
    summaryOf({ offset: 2 * (i + 1), event: { type, end: 10 * (i + 1) } }, bytes),
  );
  const known = new Map();
  for (let start = 0, i = 0; recalls && i < events.length; i++) {
    if (!events[i].endsSummary) continue;
    known.set(2 * start, all.slice(start, i + 1).reduce(join));
    start = i + 1;
  }
  const stream = {
    reads: 0,
    recall: (after) => known.get(after),
    async *read(after) {
      for (const event of all.slice(after / 2)) yield (stream.reads++, event);
    },
  };
  return stream;
}

test('a plan is the same, whichever of its events are recalled', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(EVENT, { minLength: 5, maxLength: 40, size: 'max' }),
      fc.nat(5),
      fc.integer({ min: 1, max: 50 }),
      async (events, archived, segmentBytes) => {
        const state = { last: 2 * archived, bytes: 0, archivedTo: 10 * archived };
        expect(await planSegment(state, streamOf(events, true), segmentBytes)).toEqual(
          await planSegment(state, streamOf(events, false), segmentBytes),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  ));

test('only the two ends of a segment are read', async () => {
  const events = Array.from({ length: 100 }, (_, i) => ({
    type: 'TxsSequenced',
    bytes: 10,
    endsSummary: i % 10 === 9,
  }));
  const stream = streamOf(events, true);
  const plan = await planSegment({ last: 16, bytes: 80, archivedTo: 80 }, stream, 750);
  expect(plan).toMatchObject({ first: 18, last: 166, bytes: 750, archivedTo: 830, end: 830 });
  expect(stream.reads).toBe(2 + 3);
});

test('a summary that is forgotten during a read does not end the plan', async () => {
  const events = Array.from({ length: 30 }, (_, i) => ({
    type: 'TxsSequenced',
    bytes: 10,
    endsSummary: i % 10 === 9,
  }));
  const stream = streamOf(events, true);
  const [recall, asked] = [stream.recall, new Set()];
  stream.recall = (after) => (asked.has(after) ? undefined : (asked.add(after), recall(after)));
  const plan = await planSegment({ last: 16, bytes: 80, archivedTo: 80 }, stream, 200);
  expect(plan).toMatchObject({ first: 18, last: 56, bytes: 200 });
});
