import { setTimeout as sleep } from 'node:timers/promises';
import { BULK, drive, using } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { interleave, mebibytes, median, micros, perSecond, printTable, progress, times } from '../report';
import { S3_ENV, startS3, type S3Server } from '../s3';
import type { Scenario } from '../scenario';

const MiB = 1024 * 1024;
/** A transaction takes about four seconds to be finalized and archived, so uploads begin only then. */
const WARM_UP_SECONDS = 5;
/** Long enough for about ten files. */
const SECONDS = 30;
const DRAIN_LIMIT_MS = 120_000;

interface Run {
  readonly rate: number;
  /** CPU time for each transaction, until all is uploaded. */
  readonly nodeMicros: number;
  readonly storeMicros: number;
  readonly peakBytes: number;
  /** Uploads that began while the load was timed. */
  readonly uploads: number;
  /** Files that had yet to be uploaded when the load ended. */
  readonly pending: number;
}

export const uploads: Scenario = {
  name: 'uploads',
  description: 'bulk with every archive file uploaded to `rclone serve s3` and removed, against bulk without',
  async run({ rounds, scale }) {
    const names = ['without', 'with uploads'];
    const results = await interleave(rounds, names, async (name) => {
      const run = await (name === 'without'
        ? measure(null, scale)
        : using(startS3(), (s3) => measure(s3, scale)));
      progress(`${name}: ${perSecond(run.rate)}`);
      return run;
    });
    const medians = (key: keyof Run): number[] => results.map((runs) => median(runs.map((run) => run[key])));
    const columns = [
      names,
      medians('rate').map(perSecond),
      medians('nodeMicros').map(micros),
      medians('storeMicros').map(micros),
      medians('peakBytes').map(mebibytes),
      medians('uploads').map(String),
      medians('pending').map(String),
    ];
    printTable(
      [
        'Bulk',
        'Throughput',
        "Node's CPU a transaction",
        "Store's",
        'Peak memory',
        'Uploads',
        'Files behind at the end',
      ],
      names.map((_, i) => columns.map((column) => column[i] ?? '')),
    );
    const [without = NaN, withUploads = NaN] = medians('rate');
    printTable(['With uploads, against without'], [[times(withUploads / without)]]);
  },
};

/** Both nodes archive from their first segment on, so that uploads run through all of the timed part. */
function measure(s3: S3Server | null, scale: number): Promise<Run> {
  const archive = { keepBytes: 0, segmentBytes: Math.ceil(64 * MiB * Math.min(1, scale) ** 2) };
  const objectStore = s3 && { url: s3.url, endpoint: s3.endpoint, localBytes: 0 };
  return using(
    startPawl({ config: { chains: { main: { archive } }, objectStore }, env: S3_ENV }),
    async (pawl) => {
      const warmUp = await drive(pawl, BULK, { seconds: WARM_UP_SECONDS * Math.min(1, scale) });
      const cpu = (): number[] => [pawl.usage().cpuSeconds, s3?.usage().cpuSeconds ?? 0];
      const [before, objectsBefore] = [cpu(), s3?.countObjects() ?? 0];
      const { rate, txs } = await drive(pawl, BULK, { seconds: SECONDS * scale });
      const uploads = (s3?.countObjects() ?? 0) - objectsBefore;
      const pending = (await pawl.client().node.status()).objectStore?.pending[0]?.files ?? 0;
      await untilArchived(pawl);
      const [nodeMicros = NaN, storeMicros = NaN] = cpu().map(
        (seconds, i) => ((seconds - (before[i] ?? 0)) * 1e6) / txs,
      );
      const { peakBytes } = pawl.usage();
      // With uploads, this reads nearly all of the chain back from the store.
      await pawl.verify(warmUp.txs + txs);
      return { rate, nodeMicros, storeMicros, peakBytes, uploads, pending };
    },
  );
}

async function untilArchived(pawl: Pawl): Promise<void> {
  for (const limit = performance.now() + DRAIN_LIMIT_MS; performance.now() < limit; await sleep(100)) {
    const { actors, objectStore } = await pawl.client().node.status();
    if (objectStore?.trouble) throw new Error(`The object store failed: ${objectStore.trouble}`);
    const movers = actors.filter(({ actor }) => actor === 'pruner' || actor === 'uploader');
    const isAtRest = movers.every(({ state, lag }) => state === 'short' || (state === 'idle' && lag === 0));
    if (isAtRest && !objectStore?.localBytes) return;
  }
  throw new Error('The node did not finish archiving and uploading');
}
