import { join } from 'node:path';
import type { CheckReport } from '@pawl/recovery';
import { BULK, drive } from '../load';
import { CLI, startPawl, type Pawl } from '../pawl';
import { awaitOutput, start, usageOf } from '../processes';
import { bytesIn, untilPruned } from '../pruning';
import { mebibytes, millis, perSecond, printTable, progress } from '../report';
import type { Scenario } from '../scenario';

const MILLIONS = [1, 10];
/** Small, so that little is left over once all that can be is archived. */
const LAST_SEGMENT_BYTES = 2 ** 20;

/** Makes a node print its heap after a full collection, on SIGUSR2. */
const HEAP_PROBE =
  "process.on('SIGUSR2', () => (gc(), gc(), console.log('heap', process.memoryUsage().heapUsed)))";
const nodeArgs = ['--expose-gc', '--import', `data:text/javascript,${HEAP_PROBE}`];

export const scale: Scenario = {
  name: 'scale',
  description: 'throughput, restart, memory, replay and disk at one and at ten million transactions',
  async run(settings) {
    const columns: string[][] = [];
    for (const millions of MILLIONS) columns.push(await measure(millions, settings.scale));
    const labels = [
      'Bulk in the first million',
      'Bulk in the last million',
      'Ready after kill -9',
      'Peak memory under load',
      'JavaScript heap after a collection',
      'Replay',
      'Peak memory of replay',
      'Archived',
      'RocksDB for each transaction',
      'Segments for each transaction',
    ];
    printTable(
      ['Transactions', ...columns.map(([txs = '']) => txs)],
      labels.map((label, i) => [label, ...columns.map((column) => column[i + 1] ?? '')]),
    );
  },
};

async function measure(millions: number, factor: number): Promise<string[]> {
  const million = Math.ceil(1_000_000 * factor);
  const txs = millions * million;
  const loaded = await startPawl({ nodeArgs });
  const { directory, data } = loaded;
  let pawl = loaded;
  try {
    const rates: string[] = [];
    while (rates.length < millions) {
      rates.push(perSecond((await drive(loaded, BULK, { txs: million })).rate));
      progress(`${rates.length * million} transactions: ${rates.at(-1)}`);
    }
    const { peakBytes } = loaded.usage();
    const heapBytes = await heapOf(loaded);
    await loaded.kill();

    const began = performance.now();
    pawl = await startPawl({ directory });
    await pawl.client().submit('the first after the restart');
    const readyMs = performance.now() - began;
    await pawl.kill();

    const replayed = await replay(data, txs + 1);

    // What is kept of an archived transaction shows once nearly all are archived.
    const segmentBytes = Math.ceil(LAST_SEGMENT_BYTES * Math.min(1, factor));
    pawl = await startPawl({
      directory,
      config: { chains: { main: { archive: { keepBytes: 0, segmentBytes } } } },
    });
    const archived = await untilPruned(pawl);
    const perTx = (name: string): string => `${(bytesIn(join(data, name)) / archived).toFixed(0)} bytes`;
    return [
      txs.toLocaleString('en-US'),
      rates[0] ?? '',
      rates.at(-1) ?? '',
      millis(readyMs),
      mebibytes(peakBytes),
      mebibytes(heapBytes),
      perSecond(txs / replayed.seconds),
      mebibytes(replayed.peakBytes),
      archived.toLocaleString('en-US'),
      perTx('journal'),
      perTx('archive'),
    ];
  } finally {
    await pawl.stop();
  }
}

async function heapOf({ child }: Pawl): Promise<number> {
  const printed = awaitOutput(child, /heap (\d+)\n/);
  child.kill('SIGUSR2');
  return Number((await printed)[1]);
}

/** The whole command, its start included. */
async function replay(data: string, size: number): Promise<{ seconds: number; peakBytes: number }> {
  const began = performance.now();
  const child = start(process.execPath, [CLI, 'replay', '--json', '--data', data]);
  let peakBytes = 0;
  const sampling = setInterval(() => (peakBytes = Math.max(peakBytes, usageOf(child).peakBytes)), 250);
  const [line] = await awaitOutput(child, /^\{.*\}\n/m).finally(() => clearInterval(sampling));
  const { ok, chains } = JSON.parse(line) as CheckReport;
  if (!ok || chains.main?.size !== size) throw new Error(`The replay failed: ${line}`);
  return { seconds: (performance.now() - began) / 1000, peakBytes };
}
