import { join } from 'node:path';
import { compareBuilds } from '../comparison';
import { BULK, drive, using } from '../load';
import { startPawl } from '../pawl';
import { bytesWrittenBy } from '../processes';
import { bytesIn, untilPruned } from '../pruning';
import { mebibytes, perSecond } from '../report';
import type { Scenario } from '../scenario';

const TXS = 5_000_000;
const bytes = (count: number): string => `${count.toFixed(0)} bytes`;

export const writes: Scenario = {
  name: 'writes',
  description: 'what the disk is given for each of five million transactions, with the pruner at work',
  run: (settings) =>
    compareBuilds(
      settings,
      {
        rate: ['Bulk', perSecond],
        underLoad: ['Written for each transaction, when the load ends', bytes],
        inAll: ['The same, once pruning and compaction have ended', bytes],
        stored: ["RocksDB's size then", mebibytes],
      },
      (program) =>
        using(startPawl({ program }), async (pawl) => {
          const { txs, rate } = await drive(pawl, BULK, { txs: Math.ceil(TXS * settings.scale) });
          const underLoad = bytesWrittenBy(pawl.child) / txs;
          await untilPruned(pawl);
          const inAll = bytesWrittenBy(pawl.child) / txs;
          return { rate, underLoad, inAll, stored: bytesIn(join(pawl.data, 'journal')) };
        }),
    ),
};
