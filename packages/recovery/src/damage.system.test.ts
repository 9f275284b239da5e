import { basename, join } from 'node:path';
import { createLogger, parseConfig } from '@pawl/node';
import { openNode } from '../../../src/open-node';
import { scratchDirectory } from '../../../test/support/cleanup';
import {
  copyOf,
  DAMAGE,
  EAGER,
  filesOf,
  servedBy,
  startTally,
  writeHistory,
} from '../../../test/support/history';
import { checkDirectory, repairDirectory } from './index';

/** What a node on this directory serves, or why it will not. */
async function serve(data) {
  let started;
  try {
    started = await startTally({ settlement: EAGER.settlement }, { data });
    return { served: await servedBy(started.chain) };
  } catch (error) {
    return { refusal: error.message };
  } finally {
    await started?.node.close();
  }
}

describe.each(Object.keys(DAMAGE))('with each file %s in turn', (how) => {
  test('the node serves the truth, or names the file and a remedy that works', async () => {
    const history = await writeHistory();
    const refused = [];
    // RocksDB only writes these.
    for (const name of filesOf(history.data).filter((each) => !/LOG\.old/.test(each))) {
      const data = copyOf(history.data);
      DAMAGE[how](join(data, name));
      const check = await checkDirectory(data);
      const { served, refusal } = await serve(data);
      if (served) {
        expect([name, served]).toEqual([name, history.served]);
        continue;
      }
      refused.push(name.replace(/[\d-]{6,}/, 'N'));
      const named = name.endsWith('.log') && how === 'removed' ? '*.log' : basename(name);
      expect(refusal).toContain(named);
      expect(refusal).toMatch(/pawl replay --repair|Put it back/);
      expect(check.problems[0].problem).toContain(named);

      const report = await repairDirectory(data, { acceptLoss: true });
      const repaired = await checkDirectory(data);
      expect([name, report.outcome, repaired.problems]).toEqual([name, 'repaired', []]);
      const isLossless = !/\.(log|sst|seg)$/.test(name);
      if (isLossless)
        expect([name, report.lostTail, await serve(data)]).toEqual([name, null, { served: history.served }]);
      expect(repaired.chains.main?.size ?? 0).toBe(
        report.lostTail ? (report.lostTail.chains[0]?.start ?? 0) : 90,
      );
    }
    expect([...new Set(refused)]).toEqual(
      expect.arrayContaining([
        'FORMAT',
        'archive/main.N.seg',
        'high-water',
        'journal/N.log',
        'journal/N.sst',
        'journal/CURRENT',
        'journal/MANIFESTN',
      ]),
    );
  }, 180_000);

  test('the key is refused by name, and the admin token opens nothing that it should not', async () => {
    const open = async (data) => {
      const { node, adminToken } = await openNode({
        data,
        config: parseConfig({}),
        logger: createLogger('silent'),
      });
      await node.close();
      return adminToken;
    };
    const original = scratchDirectory();
    await open(original);
    const [withoutKey, withoutToken] = [copyOf(original), copyOf(original)];
    DAMAGE[how](join(withoutKey, 'key.pem'));
    await expect(open(withoutKey)).rejects.toThrow(/key\.pem.*Put back/);
    DAMAGE[how](join(withoutToken, 'admin.token'), 0.1);
    expect(await open(withoutToken).catch((error) => error.message)).toMatch(
      /^[!-~]{43}$|admin\.token.*Remove it/,
    );
  });
});
