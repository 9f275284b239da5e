import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { gate } from '../../../test/support/gated-storage';
import { CommitError, Journal, openDirectory, pack, readNumber } from './index';

async function openJournal(path = scratchDirectory()) {
  const storage = gate(await openDirectory(path, 'write'));
  const journal = await Journal.open(storage);
  onTestEnd(() => (storage.release(), journal.close()));
  const append = (stream, text, more = {}) =>
    journal.append({
      records: [{ offset: journal.high + 1, stream, payload: Buffer.from(text) }],
      writes: [],
      ...more,
    });
  const contents = () =>
    journal.read(async (view) => {
      const seen = [];
      for await (const { offset, stream, payload } of view.scanAll(0))
        seen.push(`${offset} ${stream} ${payload}`);
      return seen;
    });
  return { path, storage, journal, append, contents };
}

test('records of several streams come back in one order after a restart', async () => {
  const first = await openJournal();
  for (const [i, stream] of ['a', 'ab', 'a', 'b'].entries()) first.append(stream, `r${i}`);
  await first.journal.close();

  const { journal, contents } = await openJournal(first.path);
  expect(await contents()).toEqual(['1 a r0', '2 ab r1', '3 a r2', '4 b r3']);
  expect([journal.low, journal.high]).toEqual([4, 4]);
  expect(journal.streams.get('a')).toEqual({ lastOffset: 3, bytes: 4 });
});

test('a reader sees nothing of a write until it is durable', async () => {
  const { journal, storage, append, contents } = await openJournal();
  const key = pack('k');
  const onDurable = jest.fn();
  storage.hold();
  append('a', 'one', { writes: [{ kind: 'put', key, value: Buffer.from('v') }] });
  journal.onDurable(1, onDurable);
  await eventually(() => expect(storage.commits).toBe(1));

  expect([journal.low, journal.high]).toEqual([0, 1]);
  expect(await journal.read((view) => view.get(key))).toBeNull();
  expect(await contents()).toEqual([]);
  expect(onDurable).not.toHaveBeenCalled();

  storage.release();
  await journal.settled();
  expect(await journal.read((view) => view.get(key))).toEqual(Buffer.from('v'));
  expect(onDurable).toHaveBeenCalledTimes(1);
});

test('all that waits behind a commit shares the next one, and is reported in order', async () => {
  const { journal, storage, append } = await openJournal();
  const order = [];
  storage.hold();
  for (let offset = 1; offset <= 50; offset++) {
    append('a', 'x');
    journal.onDurable(offset, () => order.push([offset, journal.low >= offset]));
    await eventually(() => expect(storage.commits).toBe(1));
  }
  storage.release();
  await journal.settled();
  expect(storage.commits).toBe(2);
  expect(order).toEqual(Array.from({ length: 50 }, (_, i) => [i + 1, true]));
});

test('a large backlog goes in several commits, which split no synchronous stretch', async () => {
  const { journal, storage, append } = await openJournal();
  const lows = [];
  storage.hold();
  for (let stretch = 0; stretch < 4; stretch++) {
    for (let i = 0; i < 3; i++) {
      append('a', Buffer.alloc(3 * 1024 * 1024));
      journal.onDurable(journal.high, () => lows.push(journal.low));
    }
    await eventually(() => expect(storage.commits).toBe(1));
  }
  storage.release();
  await journal.settled();
  expect(lows).toEqual([3, 3, 3, 6, 6, 6, 9, 9, 9, 12, 12, 12]);
});

test('a failed commit acknowledges nothing and stops the journal', async () => {
  const { journal, storage, append, contents } = await openJournal();
  const [onDurable, onFailure] = [jest.fn(), jest.fn()];
  journal.onFailure(onFailure);
  storage.breakWith(new Error('EIO: i/o error, fdatasync'));
  append('a', 'lost');
  journal.onDurable(1, onDurable);

  await expect(journal.settled()).rejects.toThrow(/EIO/);
  expect(onFailure).toHaveBeenCalledWith(expect.any(CommitError));
  expect(onDurable).not.toHaveBeenCalled();
  expect(await contents()).toEqual([]);
  expect(() => append('a', 'more')).toThrow(CommitError);
  expect(await new Promise((late) => journal.onFailure(late))).toBeInstanceOf(CommitError);
});

test('the high-water mark is on disk before a signature can be read', async () => {
  const { journal, storage, append, path } = await openJournal();
  const seenAtSync = [];
  jest.spyOn(storage.highWater, 'sync').mockImplementation(async () => {
    seenAtSync.push([parseInt(readFileSync(join(path, 'high-water'), 'utf8')), journal.low]);
  });
  append('a', 'plain');
  await journal.settled();
  append('a', 'signature', { signed: true });
  await journal.settled();
  expect(seenAtSync).toEqual([[2, 1]]);
});

test('a record that would leave a gap is refused', async () => {
  const { journal } = await openJournal();
  const records = [{ offset: 2, stream: 'a', payload: Buffer.of(1) }];
  expect(() => journal.append({ records, writes: [] })).toThrow(/numbered on from offset 0/);
});

test('keys sort as their numbers do, past 2^32 too', () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), fc.maxSafeNat(), (a, b) => {
      expect(Buffer.compare(pack('s', a), pack('s', b))).toBe(Math.sign(a - b));
      expect(readNumber(pack('s', a))).toBe(a);
    }),
    { seed: 1 },
  );
});

test.each(['in its commit', 'after its commit'])(
  'a durability callback that throws %s fails the journal',
  async (when) => {
    const { journal, append } = await openJournal();
    const failure = new Promise((resolve) => journal.onFailure(resolve));
    append('a', 'one');
    if (when === 'after its commit') await journal.settled();
    journal.onDurable(1, () => {
      throw new Error('a listener is broken');
    });
    expect(await failure).toMatchObject({ message: expect.stringContaining('a listener is broken') });
    expect(() => append('a', 'two')).toThrow('a listener is broken');
    await expect(journal.settled()).rejects.toThrow('a listener is broken');
    await journal.close();
  },
);
