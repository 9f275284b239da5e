import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../../../test/support/cleanup';
import { DamageError, Journal, openDirectory, writeFormat } from './index';

async function directoryWithRecords() {
  const path = scratchDirectory();
  const journal = await Journal.open(await openDirectory(path, 'write'));
  for (let offset = 1; offset <= 20; offset++) {
    journal.append({ records: [{ offset, stream: 'a', payload: Buffer.alloc(100, offset) }], writes: [] });
    await journal.settled();
  }
  await journal.close();
  const logs = readdirSync(join(path, 'journal')).filter((name) => name.endsWith('.log'));
  return { path, log: join(path, 'journal', logs.sort().at(-1)) };
}

const contentsOf = (path) =>
  readdirSync(path, { recursive: true })
    .sort()
    .map((name) => [name, statSync(join(path, name)).isFile() && readFileSync(join(path, name), 'hex')]);

function copyOfStore(store) {
  const copy = scratchDirectory();
  cpSync(store, copy, { recursive: true });
  return copy;
}

function flip(file, at) {
  const bytes = readFileSync(file);
  bytes[at] ^= 1;
  writeFileSync(file, bytes);
}

test.each([
  ['a shortened log', ({ log }) => truncateSync(log, 500), /acknowledged.*\.log/],
  ['a removed log', ({ log }) => rmSync(log), /acknowledged.*\.log/],
  ['a flipped bit in the log', ({ log }) => flip(log, 300), /journal/],
  ['a removed store', ({ path }) => rmSync(join(path, 'journal'), { recursive: true }), /journal/],
  ['a removed high-water file', ({ path }) => rmSync(join(path, 'high-water')), /high-water is missing/],
  ['a flipped high-water file', ({ path }) => flip(join(path, 'high-water'), 19), /high-water fails/],
  ['an emptied format file', ({ path }) => truncateSync(join(path, 'FORMAT')), /FORMAT/],
  ['a removed format file', ({ path }) => rmSync(join(path, 'FORMAT')), /FORMAT is missing/],
])('%s is refused by name, and nothing is changed', async (_, damage, message) => {
  const directory = await directoryWithRecords();
  damage(directory);
  const before = contentsOf(directory.path);
  const error = await openDirectory(directory.path, 'write').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DamageError);
  expect(error.message).toMatch(message);
  expect(contentsOf(directory.path)).toEqual(before);
});

test('a directory that holds something else is left alone', async () => {
  const path = scratchDirectory();
  writeFileSync(join(path, 'thesis.tex'), '');
  await expect(openDirectory(path, 'write')).rejects.toThrow(/not a Pawl data directory.*thesis\.tex/);
  expect(readdirSync(path)).toEqual(['thesis.tex']);
});

test('a newer format asks for an upgrade', async () => {
  const { path } = await directoryWithRecords();
  await writeFormat(join(path, 'FORMAT'), 99);
  await expect(openDirectory(path, 'write')).rejects.toThrow(/format 99.*Upgrade/);
});

test('a directory has one writer at a time', async () => {
  const path = scratchDirectory();
  const first = await openDirectory(path, 'write');
  await expect(openDirectory(path, 'write')).rejects.toThrow(/in use/);
  await expect(openDirectory(path, 'read')).rejects.toThrow(/in use/);
  await first.close();
  await (await openDirectory(path, 'write')).close();
});

test('a crash during the very first start is not damage', async () => {
  const path = scratchDirectory();
  writeFileSync(join(path, 'FORMAT.creating'), '');
  mkdirSync(join(path, 'journal'));
  writeFileSync(join(path, 'journal', 'MANIFEST-000001'), 'torn');
  const journal = await Journal.open(await openDirectory(path, 'write'));
  expect(journal.low).toBe(0);
  await journal.close();
});

test('opening to read changes no file', async () => {
  const { path } = await directoryWithRecords();
  const before = contentsOf(path);
  const journal = await Journal.open(await openDirectory(path, 'read'));
  expect(journal.low).toBe(20);
  await journal.close();
  expect(contentsOf(path)).toEqual(before);
});

test('a store that lost a table from its middle is refused, though it reaches the high-water mark', async () => {
  const { path } = await directoryWithRecords();
  const store = join(path, 'journal');
  let before;
  for (const offset of [21, 22]) {
    before = copyOfStore(store);
    const journal = await Journal.open(await openDirectory(path, 'write'));
    journal.append({ records: [{ offset, stream: 'a', payload: Buffer.of(1) }], writes: [] });
    await journal.close();
  }
  // As a shortened MANIFEST leaves it: the newest log on top of older tables, and nothing of offset 21.
  const newest = readdirSync(store).find((name) => name.endsWith('.log'));
  const older = readdirSync(before).find((name) => name.endsWith('.log'));
  renameSync(join(store, newest), join(before, older));
  rmSync(store, { recursive: true });
  renameSync(before, store);
  await expect(openDirectory(path, 'write')).rejects.toThrow(/lacks earlier commits.*MANIFEST-\d+/);
});
