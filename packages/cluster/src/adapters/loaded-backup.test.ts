import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { backupOf, checkDirectory } from '@pawl/recovery';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { startTestNode } from '../../../../test/support/node';
import { commitBackup, installBackup, loadBackup } from './loaded-backup';

jest.mock('node:fs/promises', () => {
  const actual = jest.requireActual('node:fs/promises');
  return { ...actual, rename: jest.fn(actual.rename) };
});

const sizeIn = async (data: string) => (await checkDirectory(data)).chains.main?.size;

it("ends with the peer's journal in place and its own beside it, at whichever move it crashes", async () => {
  const [own, peer] = [await startTestNode(), await startTestNode()];
  await own.chain.submit('own');
  await own.node.close();
  await peer.chain.submitMany(['a', 'b']);
  await loadBackup(
    { url: 'peer', backup: () => backupOf(peer.node) },
    own.data,
    1,
    new AbortController().signal,
  );
  await commitBackup(own.data, 1);

  const { rename } = jest.requireActual<typeof fs>('node:fs/promises');
  let crashes = 0;
  for (let crashed = true; crashed; crashes++) {
    const data = scratchDirectory();
    await fs.cp(own.data, data, { recursive: true });
    let moves = 0;
    jest.mocked(fs.rename).mockImplementation(async (from, to) => {
      await rename(from, to);
      if (moves++ === crashes) throw new Error('crashed');
    });
    crashed = await installBackup(data).then(
      () => false,
      () => true,
    );
    await installBackup(data);

    const aside = (await fs.readdir(data)).filter((name) => /^set-aside|^peer-backup/.test(name));
    expect(aside).toEqual([expect.stringMatching(/^set-aside-/)]);
    expect([await sizeIn(data), await sizeIn(join(data, aside[0] ?? ''))]).toEqual([2, 1]);
  }
  expect(crashes).toBeGreaterThan(7);
});
