import { randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { DAMAGE, filesOf } from '../../../test/support/history';
import { DamageError, eventKey, Journal, MAX_INLINE_BYTES, openDirectory, salvageRecords } from './index';

const LARGE = MAX_INLINE_BYTES + 1;
const blobsOf = (data) => filesOf(data, /\.blob$/).map((name) => join(data, name));
const blobBytesOf = (data) => blobsOf(data).reduce((sum, file) => sum + statSync(file).size, 0);
const allOf = (stream) => ({ start: eventKey(stream, 0), end: eventKey(stream, 1e6) });
const textOf = ({ offset, stream, payload }) => `${offset} ${stream} ${payload.toString('base64')}`;

async function openJournal(data) {
  const journal = await Journal.open(await openDirectory(data, 'write'));
  onTestEnd(() => journal.close());
  return journal;
}

/** Each blob file gets one record for each `[stream, bytes]`. Returns them all. */
async function writeBlobFiles(data, files, shapes) {
  const written = [];
  for (let file = 0; file <= files; file++) {
    // Opening writes out what the log holds.
    const journal = await openJournal(data);
    const records = (file < files ? shapes : []).map(([stream, bytes], i) => {
      return { offset: journal.high + 1 + i, stream, payload: randomBytes(bytes) };
    });
    journal.append({ records, writes: [] });
    written.push(...records);
    await journal.close();
  }
  expect(blobBytesOf(data)).toBeGreaterThan(files * LARGE);
  return written;
}

const read = (journal, stream) =>
  journal.read(async (view) => {
    const seen = [];
    for await (const record of view.scanStream(stream, 0)) seen.push(textOf(record));
    return seen;
  });

async function salvaged(data) {
  const seen = new Set();
  await salvageRecords(data, scratchDirectory(), 0, async (each) => void seen.add(textOf(each)));
  return seen;
}

test('large records are read from blob files, whose room is given back', async () => {
  const data = scratchDirectory();
  const records = await writeBlobFiles(data, 3, [
    ['a', LARGE],
    ['a', 10],
  ]);
  const journal = await openJournal(data);
  expect(await read(journal, 'a')).toEqual(records.map(textOf));
  journal.append({ records: [], writes: [{ kind: 'deleteRange', ...allOf('a') }] });
  await journal.reclaim('a', journal.high);
  await eventually(() => expect(blobsOf(data)).toEqual([]));
});

test('a stream that is never archived does not keep the room of one that is', async () => {
  const data = scratchDirectory();
  const records = await writeBlobFiles(data, 20, [
    ['archived', 20 * LARGE],
    ['kept', LARGE],
  ]);
  const before = blobBytesOf(data);
  const journal = await openJournal(data);
  journal.append({ records: [], writes: [{ kind: 'deleteRange', ...allOf('archived') }] });
  await journal.reclaim('archived', journal.high);
  await eventually(() => expect(blobBytesOf(data)).toBeLessThan(before / 4));
  expect(await read(journal, 'kept')).toEqual(records.filter(({ stream }) => stream === 'kept').map(textOf));
});

test('a repair reads the streams behind one whose first record is lost', async () => {
  const data = scratchDirectory();
  const early = await writeBlobFiles(data, 1, Array(3).fill(['b', LARGE]));
  const before = blobsOf(data);
  await writeBlobFiles(data, 1, [
    ['a', LARGE],
    ['b', LARGE],
  ]);
  const [lost] = blobsOf(data).filter((file) => !before.includes(file));
  await writeBlobFiles(data, 1, Array(3).fill(['b', LARGE]));
  const journal = await openJournal(data);
  await journal.reclaim('b', journal.high);
  await journal.close();
  expect(filesOf(data, /\.sst$/)).toHaveLength(1);
  DAMAGE.removed(lost);
  expect([...(await salvaged(data))]).toEqual(expect.arrayContaining(early.map(textOf)));
});

const emptied = (file) => DAMAGE.truncated(file, 0);

describe.each(Object.entries({ ...DAMAGE, emptied }))('a blob file that is %s', (_, damage) => {
  async function setUp() {
    const data = scratchDirectory();
    const records = await writeBlobFiles(data, 7, [
      ['a', 10],
      ['a', LARGE],
      ['b', LARGE],
      ['b', 10],
      ['b', LARGE],
    ]);
    // Into one table, whose streams each have a part in every blob file.
    const journal = await openJournal(data);
    await journal.reclaim('a', journal.high);
    await journal.close();
    const [lost] = blobsOf(data).filter((file) => readFileSync(file).includes(records[17].payload));
    const inLost = records.filter(
      ({ payload }) => payload.length === LARGE && readFileSync(lost).includes(payload),
    );
    damage(lost);
    return { data, records, inLost };
  }

  test('is damage to a read', async () => {
    const { data } = await setUp();
    const reading = openJournal(data).then((journal) => read(journal, 'b'));
    await expect(reading).rejects.toThrow(DamageError);
  });

  test('is named as damage by the next write, once a compaction has met it', async () => {
    const data = scratchDirectory();
    await writeBlobFiles(data, 1, [['a', LARGE]]);
    const [oldest] = blobsOf(data);
    await writeBlobFiles(data, 2, [['a', LARGE]]);
    damage(oldest);
    // The fourth file makes the first old enough to be moved.
    const journal = await openJournal(data);
    const append = () =>
      journal.append({
        records: [{ offset: journal.high + 1, stream: 'a', payload: randomBytes(LARGE) }],
        writes: [],
      });
    append();
    await journal.settled();
    await journal.storage.store.compact(allOf('a')).catch(() => undefined);
    append();
    await expect(journal.settled()).rejects.toThrow(DamageError);
  });

  test('costs a repair nothing that came before it', async () => {
    const { data, records, inLost } = await setUp();
    const seen = await salvaged(data);
    const missing = records.filter((record) => !seen.has(textOf(record)));
    expect(inLost.map(({ offset }) => offset)).toContain(missing[0]?.offset);
    expect(seen).toContain(textOf(records.at(-1)));
  });
});
