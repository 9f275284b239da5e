import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { ChunkKind, encodeChunks } from './backup-file';
import {
  archiveWrites,
  DamageError,
  exportBackup,
  importBackup,
  Journal,
  openDirectory,
  verifyBackup,
} from './index';

const RECORDS = [1, 2, 3, 4].map((offset) => ({ offset, stream: 'a', payload: Buffer.alloc(30, offset) }));

async function emptyStorage() {
  const storage = await openDirectory(scratchDirectory(), 'write');
  onTestEnd(() => storage.close());
  return storage;
}

async function aBackup() {
  const journal = await Journal.open(await emptyStorage());
  journal.append({ records: RECORDS, writes: [] });
  const segment = await journal.writeSegment('a', { first: 1, last: 2 });
  journal.append({ records: [], writes: archiveWrites('a', segment) });
  await journal.settled();
  return journal.read(async (view) => {
    journal.append({ records: [{ offset: 5, stream: 'a', payload: Buffer.of(5) }], writes: [] });
    await journal.settled();
    return buffer(exportBackup(view));
  });
}

test('a backup holds its view and nothing later, however its bytes arrive', async () => {
  const storage = await emptyStorage();
  const bytes = Array.from(await aBackup(), (byte) => Buffer.of(byte));
  expect(await importBackup(Readable.from(bytes), storage)).toEqual({ offset: 4, absent: [] });
  const journal = await Journal.open(storage);
  expect(journal.low).toBe(4);
  expect(await journal.read((view) => view.records('a', [1, 2, 3, 4]))).toEqual(RECORDS);
});

test('a backup with any byte flipped, cut anywhere or followed by more is refused', async () => {
  const whole = await aBackup();
  const variants = [Buffer.concat([whole, Buffer.of(0)])];
  for (let at = 0; at < whole.length; at++)
    variants.push(whole.subarray(0, at), Buffer.from(whole).fill(whole[at] ^ (1 << (at % 8)), at, at + 1));
  for (const variant of variants)
    await expect(verifyBackup(Readable.from([variant]))).rejects.toThrow(DamageError);
});

test('chunks of any content, with checksums that hold, are imported or refused as damage', async () => {
  const storage = await emptyStorage();
  const body = fc.oneof(
    fc.uint8Array({ maxLength: 12, max: 3 }),
    fc.json(),
    fc.constantFrom('{"offset":0,"absent":[]}', '{"offset":1}', 'a.0000000000000001-0000000000000002.seg'),
  );
  const chunk = fc.record({
    kind: fc.integer({ min: 0, max: 5 }),
    body: body.map((each) => Buffer.from(each)),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(chunk, { maxLength: 4 }), async (chunks) => {
      const outcome = await importBackup(encodeChunks(Readable.from(chunks)), storage).catch(
        (error) => error,
      );
      if (!(outcome instanceof DamageError)) expect(outcome).toEqual({ offset: 0, absent: [] });
    }),
    { seed: 2, numRuns: 500 },
  );
});

test('a backup cannot write outside the archive', async () => {
  const storage = await emptyStorage();
  const name = '../a.0000000000000001-0000000000000002.seg';
  const chunks = Readable.from([{ kind: ChunkKind.file, body: Buffer.from(name) }]);
  await expect(importBackup(encodeChunks(chunks), storage)).rejects.toThrow(/names a file/);
  expect(existsSync(join(storage.path, 'archive', name))).toBe(false);
});
