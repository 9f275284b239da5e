import { join } from 'node:path';
import { Readable } from 'node:stream';
import {
  FORMAT_VERSION,
  Journal,
  NewerDataError,
  openDirectory,
  pack,
  Space,
  writeFormat,
} from '@pawl/journal';
import { encodeEvent } from '@pawl/runtime';
import { scratchDirectory } from '../../../test/support/cleanup';
import {
  contentsOf,
  copyOf,
  DAMAGE,
  filesOf,
  startTally,
  tamper,
  writeHistory,
} from '../../../test/support/history';
import { runPawl } from '../../../test/support/process';
import { checkDirectory, rebuildDirectory, repairDirectory, restoreBackup } from './index';

const NEWER = /a newer release of Pawl wrote it\. Upgrade Pawl/;

async function withLastEvent(original, actor, event) {
  const data = copyOf(original);
  const journal = await Journal.open(await openDirectory(data, 'write'));
  const entry = { offset: journal.high + 1, stream: 'main', actor, time: 0, continues: false, event };
  journal.append({ records: [encodeEvent(entry)], writes: [] });
  await journal.close();
  return data;
}

async function expectRefusedByName(data) {
  const before = contentsOf(data);
  await expect(checkDirectory(data)).rejects.toThrow(NEWER);
  await expect(rebuildDirectory(data)).rejects.toThrow(NEWER);
  await expect(repairDirectory(data, { acceptLoss: true })).rejects.toThrow(NEWER);
  expect(contentsOf(data)).toEqual(before);
  await expect(startTally({}, { data })).rejects.toThrow(NEWER);
}

test('an unknown actor, event or version is named as newer data, and nothing repairs it', async () => {
  const history = await writeHistory();
  for (const [actor, event] of [
    ['timekeeper', { type: 'TimerFired', v: 1 }],
    ['ingest', { type: 'IngestThrottled', v: 1 }],
    ['ingest', { type: 'IngestPaused', v: 2 }],
  ])
    await expectRefusedByName(await withLastEvent(history.data, actor, event));
});

test("so is a newer version of an actor's state", async () => {
  const { data } = await writeHistory();
  const value = Buffer.from(JSON.stringify([['main/ingest', { paused: false }, 2]]));
  const { offset } = await checkDirectory(data);
  await tamper(data, async () => [{ kind: 'put', key: pack(Space.snapshots, offset), value }]);
  await expectRefusedByName(data);
});

test('so is a newer format', async () => {
  const { data } = await writeHistory();
  await writeFormat(join(data, 'FORMAT'), FORMAT_VERSION + 1);
  await expectRefusedByName(data);
});

test('a repair of damage stops at newer data that lies behind the damage', async () => {
  const data = await withLastEvent((await writeHistory()).data, 'timekeeper', { type: 'TimerFired', v: 1 });
  DAMAGE.flipped(join(data, filesOf(data, /\.sst$/)[0]), 0.1);
  const before = contentsOf(data);
  const { code, stderr } = await runPawl(['replay', '--data', data, '--repair', '--accept-loss']);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(NEWER) });
  expect(contentsOf(data)).toEqual(before);
});

test('a known event with the wrong fields is still damage', async () => {
  const data = await withLastEvent((await writeHistory()).data, 'batch-maker', { type: 'BatchOpened', v: 1 });
  expect((await checkDirectory(data)).problems).toMatchObject([
    { remedy: expect.stringContaining('--repair') },
  ]);
});

test("a newer release's backup is named as such", async () => {
  const backup = Readable.from([Buffer.from(`pawl backup ${FORMAT_VERSION + 1}\n`)]);
  await expect(restoreBackup(backup, scratchDirectory())).rejects.toThrow(NewerDataError);
});
