import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { DAMAGE } from '../../../test/support/history';
import { DamageError, eventKey, Journal, openDirectory } from './index';

const OFFSETS = Array.from({ length: 100 }, (_, i) => i + 1);
const record = (offset) => ({ offset, stream: 'main', payload: randomBytes(10_000) });
const everything = { start: eventKey('main', 0), end: eventKey('main', 1000) };

/** A journal with a flipped bit in the middle of its events, where opening it does not look. */
async function damagedJournal(mode = 'write') {
  const path = scratchDirectory();
  const whole = await Journal.open(await openDirectory(path, 'write'));
  whole.append({ records: OFFSETS.map(record), writes: [] });
  await whole.reclaim('main', whole.high);
  await whole.close();
  const table = readdirSync(join(path, 'journal')).find((name) => name.endsWith('.sst'));
  DAMAGE.flipped(join(path, 'journal', table), 0.5);

  const journal = await Journal.open(await openDirectory(path, mode));
  onTestEnd(() => journal.close());
  const failures = [];
  journal.onFailure((error) => failures.push(error));
  return { journal, failures };
}

const READS = {
  'a look-up': (view) => view.records('main', OFFSETS),
  async 'a scan'(view) {
    for await (const entry of view.scan(everything)) void entry;
  },
};

describe.each(Object.entries(READS))('damage that %s meets', (_, read) => {
  test("stops the journal, though another read's failure is the one that comes up", async () => {
    const { journal, failures } = await damagedJournal();
    const reading = journal.read((view) => read(view).catch(() => Promise.reject(new Error('EIO'))));
    await expect(reading).rejects.toThrow('EIO');
    expect(failures).toEqual([expect.any(DamageError)]);
    expect(() => journal.append({ records: [record(101)], writes: [] })).toThrow(DamageError);
  });

  test('is left to a tool that only reads', async () => {
    const { journal, failures } = await damagedJournal('read');
    expect(await journal.read((view) => read(view).catch((error) => error))).toBeInstanceOf(DamageError);
    expect(failures).toEqual([]);
  });
});

test('a write that RocksDB refuses because a compaction met damage names the damage, not the disk', async () => {
  const { journal } = await damagedJournal();
  journal.append({ records: [], writes: [{ kind: 'delete', key: eventKey('main', 1) }] });
  await journal.settled();
  // As RocksDB's own compactions do, this one tells the journal nothing.
  await journal.storage.store.compact(everything).catch(() => undefined);

  journal.append({ records: [record(101)], writes: [] });
  await expect(journal.settled()).rejects.toThrow(/RocksDB found damage.*pawl replay --repair/);
});
