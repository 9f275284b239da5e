import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { openRocksStore } from '../rocks-store';
import type { Write } from '../store';
import { varint } from './coding';
import { logOf } from './fragments';
import { batchOf, writesInLog } from './log-file';

const BLOCK_BYTES = 32 * 1024;
const VALUE_BYTES = [10, 0, 40_000, 300, 75_000, 5, 20_000, 9000, 1];
const COMMITS = VALUE_BYTES.map((bytes, i): Write[] => [
  { kind: 'put', key: Buffer.of(i, 0), value: Buffer.alloc(bytes, `value ${i}`) },
  { kind: 'delete', key: Buffer.of(i, 1) },
  { kind: 'deleteRange', start: Buffer.of(i, 2), end: Buffer.of(i, 3) },
]);

const textOf = (writes: Write[]) =>
  writes
    .flatMap(Object.values)
    .map((part) => part.toString('latin1'))
    .join();
const TEXTS = COMMITS.map(textOf);

/** By RocksDB itself, with the length that the log had after each commit. */
async function writeLog() {
  const directory = scratchDirectory();
  const store = await openRocksStore(directory, 'scratch');
  const read = () =>
    readFileSync(
      join(
        directory,
        readdirSync(directory).find((name) => name.endsWith('.log')),
      ),
    );
  const ends = [];
  for (const writes of COMMITS) await store.commit(writes).then(() => ends.push(read().length));
  const log = read();
  await store.close();
  return { log, ends };
}

/** The number of each commit that is read, and -1 for anything that was never written. */
function commitsIn(log: Buffer) {
  const writes = [...writesInLog(log)];
  return Array.from({ length: Math.ceil(writes.length / 3) }, (_, i) =>
    TEXTS.indexOf(textOf(writes.slice(3 * i, 3 * i + 3))),
  );
}

it('lays out commits just as RocksDB does', async () => {
  const batches = COMMITS.map((writes, i) => batchOf(1 + 3 * i, writes));
  expect(logOf(...batches).equals((await writeLog()).log)).toBe(true);
});

it('reads only whole commits from a damaged log, and all that lie clear of the damage', async () => {
  const { log, ends } = await writeLog();
  expect(commitsIn(log)).toEqual(COMMITS.map((_, i) => i));

  const blocks = fc.nat(4).map((count) => count * BLOCK_BYTES);
  const nearHeader = fc.tuple(fc.constantFrom(0, ...ends), fc.nat(20)).map(([end, past]) => end + past);
  const damage = fc.record({
    kind: fc.constantFrom('overwritten', 'lost', 'cut'),
    at: fc.oneof(blocks, nearHeader, fc.nat(log.length)),
    length: fc.oneof(blocks, fc.nat(100)),
    byte: fc.nat(255),
  });
  const property = fc.property(damage, ({ kind, at, length, byte }) => {
    const middle = Buffer.alloc(kind === 'overwritten' ? length : 0, byte);
    const rest = log.subarray(kind === 'cut' ? log.length : at + length);
    const read = commitsIn(Buffer.concat([log.subarray(0, at), middle, rest]));
    const clearFrom =
      kind === 'overwritten' ? Math.ceil((at + length) / BLOCK_BYTES) * BLOCK_BYTES : Infinity;
    const clear = ends.flatMap((end, i) => (end <= at || (ends[i - 1] ?? 0) >= clearFrom ? [i] : []));
    expect(read).not.toContain(-1);
    expect(read).toEqual(expect.arrayContaining(clear));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('takes all that a commit counts or none of it, whatever lies under a checksum that fits', () => {
  const bytes = fc.array(fc.oneof(fc.constantFrom(0, 1, 2, 15, 0x80), fc.nat(255)), { maxLength: 12 });
  const property = fc.property(fc.nat(3), bytes, fc.nat(40), (count, body, length) => {
    const batch = Buffer.of(...Array(8).fill(0), count, 0, 0, 0, ...body).subarray(0, length);
    return [0, count].includes([...writesInLog(logOf(batch))].length);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([10, BLOCK_BYTES - 26, BLOCK_BYTES - 25, 3 * BLOCK_BYTES])(
  'a log made around a value of %d bytes reads back',
  (bytes) => {
    const value = Buffer.alloc(bytes, 'value');
    const batch = Buffer.concat([Buffer.alloc(8), Buffer.of(1, 0, 0, 0, 1, 2, 7, 7), varint(bytes), value]);
    expect(textOf([...writesInLog(logOf(batch))])).toBe(
      textOf([{ kind: 'put', key: Buffer.of(7, 7), value }]),
    );
  },
);
