import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Space, under } from '@pawl/journal';
import { scratchDirectory } from '../../../test/support/cleanup';
import {
  addBlocks,
  DAMAGE,
  EAGER,
  filesOf,
  servedBy,
  startTally,
  tamper,
  writeHistory,
} from '../../../test/support/history';
import { startTestNode } from '../../../test/support/node';
import { backupOf, checkDirectory, openStoppedNode, repairDirectory, restoreBackup } from './index';

async function backUp(data) {
  const node = await openStoppedNode(data);
  return Readable.from([await buffer(backupOf(node)).finally(() => node.close())]);
}

test('a backup shows one offset, however much is written, pruned and compacted while it is read', async () => {
  const { data, served } = await writeHistory();
  const { node, chain } = await startTally(EAGER, { data });
  const { journal } = node.log;
  const [backup, offset] = [backupOf(node), journal.low];
  await addBlocks(chain, 5);
  await journal.reclaim('main', journal.low);

  const restored = scratchDirectory();
  expect(await restoreBackup(backup, restored, { readOnly: false })).toMatchObject({ offset, absent: [] });
  expect(filesOf(restored, /READ-ONLY/)).toEqual([]);
  expect(await servedBy((await startTally({}, { data: restored })).chain)).toEqual(served);
});

test('a reader that stalls holds little, and does not keep the node from stopping', async () => {
  const { node, chain } = await startTestNode();
  for (let i = 0; i < 100; i++) await chain.submit(Buffer.alloc(100_000, i));
  const backup = backupOf(node);
  const failed = once(backup, 'error');
  await once(backup, 'readable');
  await chain.flush();
  expect(backup.readableLength + backup.writableLength).toBeLessThan(3_000_000);
  await node.close();
  expect(await failed).toMatchObject([{ code: 'unavailable' }]);
});

test('a segment in cold storage is left out by name, and a damaged one fails the backup until it is given up', async () => {
  const { data, offset } = await writeHistory();
  const [cold, damaged] = filesOf(data, /\.seg$/);
  rmSync(join(data, cold));
  const absent = [cold.replace('archive/', '')];
  expect(await restoreBackup(await backUp(data), scratchDirectory())).toMatchObject({ offset, absent });

  DAMAGE.flipped(join(data, damaged));
  await expect(backUp(data)).rejects.toThrow(`${damaged} is damaged`);
  await repairDirectory(data, { acceptLoss: true });
  const restored = scratchDirectory();
  await restoreBackup(await backUp(data), restored);
  expect(await checkDirectory(restored)).toMatchObject({ ok: true, offset });
});

test('a backup whose checksums hold and whose contents do not is not restored', async () => {
  const { data } = await writeHistory();
  await tamper(data, async () => [
    { kind: 'deleteRange', ...under(Buffer.from([...Space.projections, ...Buffer.from('s')])) },
  ]);
  const restored = scratchDirectory();
  await expect(restoreBackup(await backUp(data), restored)).rejects.toThrow(
    /does not replay: Table "s" lacks/,
  );
  expect(filesOf(restored)).toEqual(['lock']);
});
