import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { MemoryObjectStore } from '../../../../test/support/memory-object-store';
import {
  archiveWrites,
  exportBackup,
  hashPieces,
  importBackup,
  Journal,
  objectName,
  Objects,
} from '../index';
import { openDirectory, PIECE_BYTES, segmentName, uploadWrites } from '../index';

const NEVER = new AbortController().signal;
const once = (bytes) =>
  (async function* () {
    yield bytes;
  })();

/** One segment of 30 records, in a file of three pieces. */
async function archived() {
  const [path, objectStore] = [scratchDirectory(), new MemoryObjectStore()];
  const journal = await Journal.open({ ...(await openDirectory(path, 'write')), objectStore });
  onTestEnd(() => journal.close());
  const records = Array.from({ length: 30 }, (_, i) => ({
    offset: i + 1,
    stream: 'a',
    payload: randomBytes(100_000),
  }));
  const commit = (append) => (journal.append({ records: [], writes: [], ...append }), journal.settled());
  await commit({ records });
  const segment = await journal.writeSegment('a', { first: 1, last: 30 });
  await commit({ writes: archiveWrites('a', segment) });
  const file = join(path, 'archive', segmentName('a', segment));
  const bytes = readFileSync(file);
  const upload = { ...segment, ...(await hashPieces(once(bytes))), stream: 'a', url: objectStore.url };
  async function moveToStore() {
    await journal.objects.keep(upload, async () => ({ body: once(bytes) }), NEVER);
    await commit({ writes: uploadWrites(upload) });
    await journal.removeSegment('a', segment);
  }
  const payloadAt = async (offset) => (await journal.read((view) => view.records('a', [offset])))[0].payload;
  return { journal, objectStore, records, segment, file, bytes, upload, moveToStore, payloadAt };
}

test('a file is not removed before its upload is durable', async () => {
  const { journal, segment, file } = await archived();
  await expect(journal.removeSegment('a', segment)).rejects.toThrow('has not been uploaded');
  expect(existsSync(file)).toBe(true);
});

test('an object that was changed, and had its checksums fixed, gives no byte', async () => {
  const { journal, objectStore, records, bytes, upload, moveToStore, payloadAt } = await archived();
  await moveToStore();
  const indexAt = bytes.length - 8 - bytes.readUInt32BE(bytes.length - 8);
  const index = JSON.parse(bytes.toString('utf8', indexAt, bytes.length - 8));
  const [frame] = index.frames;
  const forged = Buffer.from(bytes);
  const digits = String(frame.crc).length;
  // Until the new checksum takes as much room in the index as the old one.
  for (
    let [at, crc] = [bytes.indexOf(records[0].payload.subarray(500, 520)), ''];
    crc.length !== digits;
    at++
  ) {
    forged[at] ^= 1;
    crc = String((frame.crc = crc32(forged.subarray(frame.at, frame.at + frame.length))));
  }
  forged.write(JSON.stringify(index), indexAt);
  forged.writeUInt32BE(crc32(forged.subarray(indexAt, -8)), forged.length - 4);
  objectStore.objects.set(objectName(upload), forged);

  await expect(payloadAt(1)).rejects.toMatchObject({ reason: 'badly stored' });
  await expect(journal.read((view) => view.scanAll(0).next())).rejects.toMatchObject({
    reason: 'badly stored',
  });
  expect(journal.objects.trouble).toContain(objectName(upload));
});

test('a scan and a backup that began before the upload go on when the file is removed', async () => {
  const { journal, records, bytes, segment, moveToStore } = await archived();
  const restored = await openDirectory(scratchDirectory(), 'write');
  onTestEnd(() => restored.close());
  await journal.read(async (view) => {
    const scan = view.scanAll(0);
    const payloads = [(await scan.next()).value.payload];
    await moveToStore();
    for await (const { payload } of scan) payloads.push(payload);
    expect(Buffer.concat(payloads).equals(Buffer.concat(records.map(({ payload }) => payload)))).toBe(true);
    expect(await importBackup(exportBackup(view), restored)).toEqual({ offset: 30, absent: [] });
  });
  expect((await restored.files.read(segmentName('a', segment), 0, bytes.length)).equals(bytes)).toBe(true);
});

test('an upload that comes back changed is refused, and one that is there already is not sent again', async () => {
  const { journal, objectStore, bytes, upload } = await archived();
  const keep = (sent) => journal.objects.keep(upload, async () => ({ body: once(sent) }), NEVER);
  await expect(keep(Buffer.concat([bytes, Buffer.of(0)]))).rejects.toThrow('gives back other bytes');
  expect(journal.objects.trouble).toContain('gives back other bytes');
  await keep(bytes);
  await keep(bytes);
  expect([objectStore.requests.filter((method) => method === 'put').length, journal.objects.trouble]).toEqual(
    [2, null],
  );
});

test('an object that the store refuses is no outage, and an idle probe fetches one byte', async () => {
  const { journal, objectStore, upload, moveToStore } = await archived();
  await moveToStore();
  const { objects } = journal;
  const get = objectStore.get.bind(objectStore);
  const asked = jest.spyOn(objectStore, 'get');
  asked.mockImplementation((name, range) =>
    name === objectName(upload) ? Promise.reject(new Error('archived')) : get(name, range),
  );
  for (let round = 0; round < 2; round++) {
    await objects.probe(upload);
    expect([objects.isDown, objects.trouble]).toEqual([
      false,
      expect.stringContaining(`archived, for ${objectName(upload)}`),
    ]);
  }

  asked.mockImplementation(get);
  await objects.probe(upload);
  asked.mockClear();
  await objects.probe(upload);
  expect([objects.trouble, asked.mock.calls.map(([, range]) => range.length)]).toEqual([null, [1]]);
});

describe('reads', () => {
  /** Objects of one piece each. */
  async function stored(count) {
    const [store, piece] = [new MemoryObjectStore(), Buffer.alloc(PIECE_BYTES)];
    const hashes = await hashPieces(once(piece));
    const uploads = Array.from({ length: count }, (_, i) => ({
      stream: 'a',
      first: i,
      last: i,
      url: store.url,
      ...hashes,
    }));
    for (const upload of uploads) store.objects.set(objectName(upload), piece);
    const objects = new Objects(store);
    return { store, read: (i) => objects.read(uploads[i], 0, 1) };
  }

  test('share one request, and a cache of 64 MiB', async () => {
    const { store, read } = await stored(65);
    await Promise.all([read(0), read(0)]);
    for (let i = 0; i <= 64; i++) await read(i);
    await read(1);
    expect(store.requests).toHaveLength(65);
    await read(0);
    expect(store.requests).toHaveLength(66);
  });

  test('wait one at a time for a store that is down', async () => {
    const { store, read } = await stored(2);
    store.before = () => Promise.reject(new Error('down'));
    await expect(read(0)).rejects.toMatchObject({ reason: 'unreachable' });
    let answer;
    store.before = () => new Promise((resolve) => (answer = resolve));
    const waiting = read(0);
    await expect(read(1)).rejects.toThrow('cannot be read: down');
    answer();
    expect(await waiting).toEqual(Buffer.of(0));
  });
});
