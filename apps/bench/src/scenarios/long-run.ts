import { join } from 'node:path';
import { BULK, drive, newBodies } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { bytesWrittenBy } from '../processes';
import { bytesIn, prunerLag, untilPruned } from '../pruning';
import { mebibytes, millis, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

const MILLIONS = 100;
const MILLIONS_PER_ROW = 10;
/** The load goes on past the last million, if that comes sooner. */
const MIN_SECONDS = 600;
const PROBES = 100;

/** How one million went, and how the node stood after it. */
interface Stretch {
  readonly seconds: number;
  readonly bytesWritten: number;
  readonly prunerLag: number;
  readonly storedBytes: number;
  readonly peakBytes: number;
  /** Sent just after the million, to be sent again after the kill. */
  readonly probes: readonly Buffer[];
}

export const longRun: Scenario = {
  name: 'long-run',
  description:
    'bulk for a hundred million transactions and ten minutes, then kill -9; it needs 40 GB of disk',
  async run({ scale }) {
    const million = Math.ceil(1_000_000 * scale);
    let pawl = await startPawl();
    try {
      const stretches = await load(pawl, million, MIN_SECONDS * scale);
      printRows(stretches, million);
      await pawl.kill();

      const began = performance.now();
      pawl = await startPawl({ directory: pawl.directory });
      await pawl.client().submit('the first after the restart');
      const readyMs = performance.now() - began;
      const size = await verify(pawl, stretches, million);
      const afterRestart = await drive(pawl, BULK, { txs: million });
      await untilPruned(pawl);

      const [first = NaN, last = NaN] = [0, MILLIONS - 1].map(
        (i) => million / (stretches[i]?.seconds ?? NaN),
      );
      printTable(
        ['', 'Measured'],
        [
          ['Bulk in the first million', perSecond(first)],
          ['Bulk in the hundredth million', `${perSecond(last)}, or ${times(last / first)}`],
          [`Ready after kill -9, at ${size.toLocaleString('en-US')}`, millis(readyMs)],
          ['Bulk in the million after that', perSecond(afterRestart.rate)],
          ["RocksDB's size, once all is pruned", mebibytes(bytesIn(join(pawl.data, 'journal')))],
        ],
      );
    } finally {
      await pawl.stop();
    }
  },
};

async function load(pawl: Pawl, million: number, minSeconds: number): Promise<Stretch[]> {
  const stretches: Stretch[] = [];
  const endsAt = performance.now() + minSeconds * 1000;
  while (stretches.length < MILLIONS || performance.now() < endsAt) {
    const writtenBefore = bytesWrittenBy(pawl.child);
    const { seconds, rate } = await drive(pawl, BULK, { txs: million });
    const probes = newBodies(PROBES);
    await pawl.client().submitMany(probes);
    const stretch = {
      probes,
      seconds,
      bytesWritten: bytesWrittenBy(pawl.child) - writtenBefore,
      prunerLag: await prunerLag(pawl),
      storedBytes: bytesIn(join(pawl.data, 'journal')),
      peakBytes: pawl.usage().peakBytes,
    };
    const count = stretches.push(stretch) * million;
    progress(
      `${count}: ${perSecond(rate)}, pruner lag ${stretch.prunerLag}, ${mebibytes(stretch.peakBytes)}`,
    );
  }
  return stretches;
}

function printRows(stretches: readonly Stretch[], million: number): void {
  const rows: string[][] = [];
  for (let start = 0; start < stretches.length; start += MILLIONS_PER_ROW) {
    const some = stretches.slice(start, start + MILLIONS_PER_ROW);
    const sum = (figure: Exclude<keyof Stretch, 'probes'>): number =>
      some.reduce((total, each) => total + each[figure], 0);
    const most = (figure: Exclude<keyof Stretch, 'probes'>): number =>
      Math.max(...some.map((each) => each[figure]));
    const txs = some.length * million;
    rows.push([
      (start * million + txs).toLocaleString('en-US'),
      perSecond(txs / sum('seconds')),
      `${(sum('bytesWritten') / txs).toFixed(0)} bytes`,
      String(most('prunerLag')),
      mebibytes(most('storedBytes')),
      mebibytes(most('peakBytes')),
    ]);
  }
  printTable(['Up to', 'Bulk', 'Written for each', "Pruner's lag, at most", 'RocksDB', 'Peak memory'], rows);
}

/** The run counts only if the chain has all that was sent, and knows ids from every million. Gives the chain's size. */
async function verify(pawl: Pawl, stretches: readonly Stretch[], million: number): Promise<number> {
  const client = pawl.client();
  for (const [n, { probes }] of stretches.entries()) {
    const first = (n + 1) * million + n * PROBES;
    const results = await client.submitMany(probes);
    if (!results.every((result, i) => 'index' in result && result.duplicate && result.index === first + i))
      throw new Error(`The transactions from ${first} were not all known as duplicates`);
  }
  const [{ size }, sent] = [await client.info(), stretches.length * (million + PROBES) + 1];
  if (size !== sent) throw new Error(`The chain has ${size} transactions, not ${sent}`);
  return size;
}
