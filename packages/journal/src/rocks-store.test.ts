import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { openRocksStore } from './rocks-store';

test.each([
  [false, Infinity],
  [false, 32],
  [false, 40],
  [true, Infinity],
  [true, 40],
])(
  'a scan that outlasts its iterator gives each entry once (reverse: %s, limit: %d)',
  async (reverse, limit) => {
    const store = await openRocksStore(scratchDirectory(), 'scratch');
    onTestEnd(() => store.close());
    // Each key is the very next after the one before, so a scan that resumes too far on skips one.
    const keys = Array.from({ length: 64 }, (_, zeros) => Buffer.concat([Buffer.of(1), Buffer.alloc(zeros)]));
    await store.commit(keys.map((key) => ({ kind: 'put', key, value: key })));
    const snapshot = store.snapshot();
    const seen = [];
    for await (const { key } of snapshot.scan(
      { start: keys[0], end: Buffer.of(2) },
      { reverse, limit, readAhead: 1 },
    )) {
      seen.push(key);
      if (seen.length === 1) await store.commit(keys.map((each) => ({ kind: 'delete', key: each })));
    }
    snapshot.release();
    expect(seen).toEqual((reverse ? keys.toReversed() : keys).slice(0, limit));
  },
);
