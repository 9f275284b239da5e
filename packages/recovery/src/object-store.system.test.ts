import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { historyPage } from '../../cluster/src/member/history-page';
import { startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';
import {
  contentsOf,
  DAMAGE,
  EAGER,
  filesOf,
  servedBy,
  TALLY,
  writeHistory,
} from '../../../test/support/history';
import { MemoryObjectStore } from '../../../test/support/memory-object-store';
import { checkDirectory, readEvents, rebuildDirectory, repairDirectory } from './index';

function start(data, objectStore, localBytes = 0) {
  const config = { chains: { main: EAGER }, objectStore: objectStore.settings(localBytes) };
  return startAppNode(TALLY, { data, objectStore, config, idIndex: { spanBits: 5 } });
}

/** A crashed node that has uploaded all its archive files. Some of them hold the events of earlier uploads. */
async function uploaded(localBytes = 0) {
  const { data } = await writeHistory();
  const objectStore = new MemoryObjectStore();
  const { node, chain, crash } = await start(data, objectStore, localBytes);
  for (let round = 0; round < 2; round++) {
    const { size } = await chain.info();
    await chain.submit(`round ${round}`.padEnd(9000));
    await chain.flush();
    await eventually(async () => {
      const { chains, actors, objectStore: status } = node.status();
      expect([chains[0].archivedTo, actors.find(({ actor }) => actor === 'uploader').state]).toEqual([
        size + 1,
        'idle',
      ]);
      expect(status.pending).toEqual([{ chain: 'main', files: 0 }]);
    });
  }
  const served = await servedBy(chain);
  await crash();
  const expectServed = async () =>
    expect(await servedBy((await start(data, objectStore)).chain)).toEqual(served);
  return { data, objectStore, expectServed };
}

test('a rebuild, and a repair that starts from nothing, read the history from the store', async () => {
  const { data, objectStore, expectServed } = await uploaded();
  expect(filesOf(data, /\.seg$/)).toEqual([]);
  await expect(rebuildDirectory(data)).rejects.toThrow('is in an object store');
  await rebuildDirectory(data, undefined, objectStore);

  rmSync(join(data, 'journal/CURRENT'));
  const before = contentsOf(data);
  await expect(repairDirectory(data, { acceptLoss: true })).rejects.toThrow('Pass a --config');
  objectStore.before = () => Promise.reject(new Error('down'));
  await expect(repairDirectory(data, { acceptLoss: true, objectStore })).rejects.toThrow('down');
  expect(contentsOf(data)).toEqual(before);

  objectStore.before = () => undefined;
  expect(await repairDirectory(data, { objectStore })).toMatchObject({ outcome: 'repaired', lostTail: null });
  await expectServed();
});

test('a repair that drops the event of an upload brings that file back', async () => {
  const { data } = await writeHistory();
  const objectStore = new MemoryObjectStore();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  objectStore.before = () => held;
  const { chain, crash } = await start(data, objectStore);
  await chain.submit('before the uploads');
  release();
  await eventually(() => expect(filesOf(data, /\.seg$/)).toEqual([]));
  await crash();

  const log = join(data, filesOf(data, /^journal.*\.log$/).at(-1));
  DAMAGE.flipped(log, readFileSync(log).indexOf('before the uploads') / statSync(log).size);
  const { outcome } = await repairDirectory(data, { acceptLoss: true, objectStore });
  expect([outcome, await checkDirectory(data, undefined, objectStore)]).toMatchObject([
    'repaired',
    { ok: true, from: 0 },
  ]);
});

test('a repair replaces a damaged file by its object', async () => {
  const { data, objectStore, expectServed } = await uploaded(1e9);
  DAMAGE.flipped(join(data, filesOf(data, /\.seg$/)[0]), 0.1);
  expect((await checkDirectory(data)).problems).toMatchObject([
    { remedy: expect.stringContaining('s3://memory/pawl') },
  ]);
  expect(await repairDirectory(data, { objectStore })).toMatchObject({
    outcome: 'repaired',
    lostSegments: [],
  });
  expect(await checkDirectory(data)).toMatchObject({ ok: true, from: 0 });
  await expectServed();
});

test('a lost object is given up only when told to, and a store that is down is no loss', async () => {
  const { data, objectStore } = await uploaded();
  const [name] = objectStore.objects.keys();
  objectStore.before = () => Promise.reject(new Error('down'));
  await expect(repairDirectory(data, { acceptLoss: true, objectStore })).rejects.toThrow('is unreachable');
  await expect(readEvents(data, {}, async () => undefined, objectStore)).rejects.toThrow('is unreachable');

  // A member that is behind then loads a backup, and does not wait for the store.
  const peer = await start(data, objectStore);
  await expect(historyPage(peer.node.log, 1)).rejects.toMatchObject({ code: 'pruned' });
  await peer.node.close();

  objectStore.before = () => undefined;
  objectStore.objects.delete(name);
  const lostSegments = [name.replace(/\.\w+$/, '')];
  expect(await repairDirectory(data, { objectStore })).toMatchObject({ outcome: 'refused', lostSegments });
  await repairDirectory(data, { acceptLoss: true, objectStore });
  const { node, chain } = await start(data, objectStore);
  await expect(chain.txs()).rejects.toMatchObject({
    code: 'pruned',
    detail: expect.stringContaining('is lost'),
  });
  expect(node.status().objectStore.trouble).toBe(null);
});
