import { TEARS } from '../../../../apps/simulator/src/disk/tears';
import { Random } from '../../../../apps/simulator/src/random';
import { pack } from '../keys';
import { BLOCK_BYTES, logOf } from './fragments';
import { examineLog } from './log-end';
import { batchOf } from './log-file';

/** A log of commits of about these sizes, and its length after each. Like the journal's, they are full of small numbers. */
function logWith(sizes, sequence = 1000) {
  const batches = sizes.map((size) => {
    const writes = Array.from({ length: Math.ceil(size / 200) }, (_, i) => ({
      kind: 'put',
      key: pack(Uint8Array.of(1), 'main', i),
      value: pack(...Array.from({ length: 22 }, (_, j) => (i + j) % 3)).subarray(0, size - 200 * i),
    }));
    return batchOf((sequence += writes.length) - writes.length, writes);
  });
  return { log: logOf(...batches), ends: batches.map((_, i) => logOf(...batches.slice(0, i + 1)).length) };
}

const anySize = (random) => random.between(1, random.pick([100, 5000, 80_000]));

test.each(Object.keys(TEARS))('a last commit with %s is unfinished, and all before it is whole', (how) => {
  const random = new Random(1);
  for (let run = 0; run < 25; run++) {
    const { log, ends } = logWith(Array.from({ length: random.between(1, 3) }, () => anySize(random)));
    const synced = ends.at(-2) ?? 0;
    const torn = TEARS[how](Buffer.from(log), synced, random);
    const wholeBytes = torn.equals(log) ? log.length : synced;
    expect(examineLog(torn, 'commits')).toEqual({
      wholeBytes,
      rest: wholeBytes === torn.length ? 'nothing' : 'an unfinished record',
    });
  }
});

test.each(['commits', 'edits'])(
  'any harm to one of the %s that has another behind it is damage',
  (records) => {
    const random = new Random(2);
    const harms = Object.keys(TEARS).filter((how) => how !== 'cut short');
    for (let run = 0; run < 100; run++) {
      const { log, ends } = logWith([anySize(random), anySize(random), anySize(random)]);
      const harmed = Buffer.from(log);
      if (run % 2) TEARS[random.pick(harms)](harmed.subarray(0, ends[1]), ends[0], random);
      else harmed[ends[0] + random.below(20)] ^= 1 << random.below(8);
      if (!harmed.equals(log))
        expect(examineLog(harmed, records)).toEqual({ wholeBytes: ends[0], rest: 'damage' });
    }
  },
);

test.each([100, 80_000])(
  'a harmed commit of %d bytes is damage even if the one behind it is torn',
  (size) => {
    const { log, ends } = logWith([100, size, 5000]);
    log[ends[0] + 50] ^= 1;
    expect(examineLog(log.subarray(0, ends[1] + 30), 'commits')).toEqual({
      wholeBytes: ends[0],
      rest: 'damage',
    });
  },
);

test('a later commit is found wherever in its block it begins', () => {
  const value = (bytes) => [{ kind: 'put', key: Buffer.of(1), value: Buffer.alloc(bytes, 7) }];
  for (let room = 0; room < 25; room++) {
    const log = logOf(batchOf(5, value(BLOCK_BYTES - 25 - room)), batchOf(6, value(100)));
    expect(examineLog(log, 'commits').rest).toBe('nothing');
    expect(examineLog(log.fill(0, 0, 100), 'commits')).toEqual({ wholeBytes: 0, rest: 'damage' });
  }
});

test('the remains of an older log are no later commits', () => {
  const older = logWith([100, 100, 100], 1).log;
  const { log } = logWith([100, 100]);
  for (const gap of [0, 50]) {
    expect(examineLog(Buffer.concat([log, Buffer.alloc(gap), older]), 'commits')).toEqual({
      wholeBytes: log.length,
      rest: 'an unfinished record',
    });
  }
});

test.each([
  ['in a whole fragment', 0, BLOCK_BYTES, (log) => log.fill(0, BLOCK_BYTES)],
  ['in the fragment that is cut short', 0, 500, (log) => log.subarray(0, -100)],
  ['in a later fragment whose end is zeros', 2 * BLOCK_BYTES, 500, (log) => log.fill(0, log.length - 100)],
])("a log in a transaction's body is no later commit, %s", (_, before, after, tear) => {
  const value = Buffer.concat([Buffer.alloc(before, 7), logWith([100, 100]).log, Buffer.alloc(after, 7)]);
  const log = logOf(batchOf(1, [{ kind: 'put', key: Buffer.of(1), value }]));
  expect(examineLog(tear(log), 'commits')).toEqual({ wholeBytes: 0, rest: 'an unfinished record' });
});

test('a length that is harmed does not hide the commits that it comes to cover', () => {
  const { log, ends } = logWith([100, 100, 100]);
  log.writeUInt16LE(20_000, ends[0] + 4);
  expect(examineLog(log, 'commits')).toEqual({ wholeBytes: ends[0], rest: 'damage' });
});
