import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import {
  archiveWrites,
  DamageError,
  eventKey,
  Journal,
  openDirectory,
  SegmentError,
  segmentName,
} from '../index';

/** Odd offsets are in stream `a`, and even ones in `b`. */
async function journalOf(payloads, wrap = (storage) => storage) {
  const path = scratchDirectory();
  const journal = await Journal.open(wrap(await openDirectory(path, 'write')));
  onTestEnd(() => journal.close());
  const records = payloads.map((payload, i) => ({ offset: i + 1, stream: i % 2 ? 'b' : 'a', payload }));
  journal.append({ records, writes: [] });
  await journal.settled();
  async function archive(stream, first, last) {
    const segment = await journal.writeSegment(stream, { first, last });
    journal.append({ records: [], writes: archiveWrites(stream, segment) });
    await journal.settled();
    return { segment, file: join(path, 'archive', segmentName(stream, segment)) };
  }
  const all = (after = 0) =>
    journal.read(async (view) => {
      const found = [];
      for await (const record of view.scanAll(after)) found.push(record);
      return found;
    });
  const pick = (stream, offsets) => journal.read((view) => view.records(stream, offsets));
  return { path, journal, records, archive, all, pick };
}

const payloads = (count, bytes) => Array.from({ length: count }, () => randomBytes(bytes));
const shown = (records) =>
  records.map(({ offset, stream, payload }) => `${offset} ${stream} ${crc32(payload)}`);

test('one read crosses frames, two segments and the hot records', async () => {
  const { records, archive, all, pick } = await journalOf(payloads(40, 100_000));
  await archive('a', 1, 15);
  await archive('a', 17, 29);
  await archive('b', 2, 8);
  for (const after of [0, 6, 15, 16, 29, 39])
    expect(shown(await all(after))).toEqual(shown(records.slice(after)));
  const offsets = [31, 1, 15, 17, 9, 29, 9];
  expect(shown(await pick('a', offsets))).toEqual(shown(offsets.map((offset) => records[offset - 1])));
  await expect(pick('a', [4])).rejects.toThrow(DamageError);
});

test('records that are archived in their own commit, as on a replica that catches up, leave the store', async () => {
  const same = payloads(3, 50);
  const { segment } = await (await journalOf(same)).archive('a', 1, 3);
  const { journal } = await journalOf([]);
  const records = same.map((payload, i) => ({ offset: i + 1, stream: i % 2 ? 'b' : 'a', payload }));
  journal.append({ records, writes: archiveWrites('a', segment) });
  await journal.settled();
  expect(await journal.read((view) => view.get(eventKey('a', 1)))).toBeNull();
});

test('file names sort as their offsets do', () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), fc.maxSafeNat(), (a, b) => {
      const [x, y] = [a, b].map((first) => segmentName('main', { first, last: first }));
      expect([x < y, x.length]).toEqual([a < b, y.length]);
    }),
    { seed: 1, examples: [[9_999_999, 10_000_000]] },
  );
});

test('a segment is synced, then named, then its name is synced', async () => {
  const steps = [];
  const noted = (object, names) => ({
    ...object,
    ...Object.fromEntries(
      names.map((name) => [name, (...args) => object[name](...args).then(() => void steps.push(name))]),
    ),
  });
  const { journal } = await journalOf(payloads(1, 10), (storage) => ({
    ...storage,
    files: {
      ...noted(storage.files, ['rename', 'syncDirectory']),
      create: async (name) => noted(await storage.files.create(name), ['write', 'sync']),
    },
  }));
  await journal.writeSegment('a', { first: 1, last: 1 });
  expect(steps.join()).toMatch(/^(write,)+sync,rename,syncDirectory$/);
});

test("a replica writes the leader's segment from its own records, or refuses", async () => {
  const same = payloads(9, 50);
  const { segment, file } = await (await journalOf(same)).archive('a', 1, 7);
  const [replica, stranger] = [await journalOf(same), await journalOf(payloads(9, 50))];
  await replica.journal.writeSegment('a', segment);
  expect(readFileSync(join(replica.path, 'archive', segmentName('a', segment)))).toEqual(readFileSync(file));
  await expect(stranger.journal.writeSegment('a', segment)).rejects.toThrow(DamageError);
  expect(readdirSync(join(stranger.path, 'archive'))).toEqual(['a.tmp']);
});

test('a segment that is moved away is missed at once, stops nothing, and serves again when put back', async () => {
  const { journal, records, archive, pick } = await journalOf(payloads(9, 50));
  const { file } = await archive('a', 1, 5);
  const onFailure = jest.fn();
  journal.onFailure(onFailure);
  await pick('a', [3]);
  renameSync(file, `${file}.cold`);
  await expect(pick('a', [3])).rejects.toThrow(/archive\/a\.0+1-0+5\.seg is missing/);
  expect(await pick('a', [7])).toEqual([records[6]]);
  renameSync(`${file}.cold`, file);
  expect(await pick('a', [3])).toEqual([records[2]]);
  expect(onFailure).not.toHaveBeenCalled();
});

test("another journal's segment of the same name is refused", async () => {
  const [ours, theirs] = [await journalOf(payloads(3, 50)), await journalOf(payloads(3, 50))];
  renameSync((await theirs.archive('a', 1, 3)).file, (await ours.archive('a', 1, 3)).file);
  await expect(ours.pick('a', [1])).rejects.toThrow(/other events/);
});

test('the store gives back the room of what is archived, and of nothing else', async () => {
  const { path, journal, records, archive, all } = await journalOf(payloads(200, 50_000));
  const store = join(path, 'journal');
  const size = () =>
    readdirSync(store).reduce(
      (sum, name) => sum + (statSync(join(store, name), { throwIfNoEntry: false })?.size ?? 0),
      0,
    );
  expect(size()).toBeGreaterThan(10_000_000);
  await archive('a', 1, 199);
  await archive('b', 2, 180);
  await journal.reclaim('a', 199);
  await journal.reclaim('b', 180);
  // The store has just been busy, so it waits for a lull.
  await eventually(() => expect(size()).toBeLessThan(1_000_000));
  expect(shown(await all())).toEqual(shown(records));
});

describe('a mangled segment gives the true records or names itself', () => {
  async function holds(mangle, arbitrary) {
    const { records, archive, all } = await journalOf(
      Array.from({ length: 7 }, (_, i) => Buffer.alloc(40, i)),
    );
    const { file } = await archive('a', 1, 7);
    const whole = readFileSync(file);
    let refused = 0;
    await fc.assert(
      fc.asyncProperty(arbitrary, async (input) => {
        writeFileSync(file, mangle(Buffer.from(whole), input));
        const outcome = await all().catch((error) => error);
        if (!(outcome instanceof Error)) return expect(outcome).toEqual(records);
        expect(outcome).toBeInstanceOf(SegmentError);
        expect(outcome.message).toMatch(/a\.0+1-0+7\.seg is damaged/);
        refused++;
      }),
      { seed: 4, numRuns: 300 },
    );
    expect(refused).toBeGreaterThan(150);
  }
  const edit = fc.tuple(fc.nat(), fc.nat(6), fc.uint8Array({ maxLength: 6 }));
  const splice = (bytes, [place, count, put]) => {
    const at = place % bytes.length;
    return Buffer.concat([bytes.subarray(0, at), put, bytes.subarray(at + count)]);
  };

  test('with any bytes replaced, dropped or added', () => holds(splice, edit));
  test('when cut anywhere', () => holds((bytes, at) => bytes.subarray(0, at % bytes.length), fc.nat()));

  test('even if its checksums are made to fit', () =>
    holds(
      (bytes, [change, field, value]) => {
        const indexAt = bytes.indexOf('{"stream"');
        const index = JSON.parse(bytes.subarray(indexAt, -8).toString());
        const frame = splice(bytes.subarray(15, indexAt), change);
        Object.assign(
          index.frames[0],
          { length: frame.length, crc: crc32(frame) },
          field && { [field]: value },
        );
        const text = Buffer.from(JSON.stringify(index));
        const footer = Buffer.alloc(8);
        footer.writeUInt32BE(text.length);
        footer.writeUInt32BE(crc32(text), 4);
        return Buffer.concat([bytes.subarray(0, 15), frame, text, footer]);
      },
      fc.tuple(
        edit,
        fc.option(fc.constantFrom('first', 'last', 'at', 'length'), { freq: 2 }),
        fc.jsonValue(),
      ),
    ));
});
