import { BULK, drive, using, WARM_UP_SECONDS } from '../load';
import { CLI, startPawl, type Pawl } from '../pawl';
import { threadsOf, type ThreadUsage } from '../processes';
import { micros, printTable } from '../report';
import type { Scenario } from '../scenario';
import { openAccounts, rateOf, restart } from '../transfers';

const BULK_TXS = 5_000_000;
const TRANSFERS = { keys: 100_000, warmUp: 100_000, timed: 400_000 };
const KINDS: Readonly<Record<ThreadUsage['kind'], string>> = {
  main: 'The main thread',
  rocksdb: "RocksDB's flushes and compactions",
  other: "Other threads: I/O, V8's helpers, the state tree",
  'child process': "The app's processes",
};

/** A column of the table: what each kind of thread spends on a transaction while `load` runs. */
async function spread(pawl: Pawl, txs: number, load: () => Promise<unknown>): Promise<string[]> {
  const before = new Map(threadsOf(pawl.child).map(({ id, cpuSeconds }) => [id, cpuSeconds]));
  await load();
  const spent = threadsOf(pawl.child).map(({ id, kind, cpuSeconds }) => ({
    kind,
    micros: ((cpuSeconds - (before.get(id) ?? 0)) * 1e6) / txs,
  }));
  const sum = (some: typeof spent): number => some.reduce((total, each) => total + each.micros, 0);
  const busiest = Math.max(...spent.map((each) => each.micros));
  return [
    ...Object.keys(KINDS).map((kind) => micros(sum(spent.filter((each) => each.kind === kind)))),
    (sum(spent) / busiest).toFixed(1),
  ];
}

export const threads: Scenario = {
  name: 'threads',
  description: 'the CPU time of a transaction, by thread: without an app, and with an app and state roots',
  async run({ scale }) {
    const scaled = (count: number): number => Math.ceil(count * scale);
    const bare = await using(startPawl(), async (pawl) => {
      await drive(pawl, BULK, { seconds: WARM_UP_SECONDS });
      return spread(pawl, scaled(BULK_TXS), () => drive(pawl, BULK, { txs: scaled(BULK_TXS) }));
    });
    const accounts = await openAccounts(scaled(TRANSFERS.keys));
    const withApp = await using(restart(accounts, CLI, { stateRoots: {} }), async (pawl) => {
      await rateOf(pawl, scaled(TRANSFERS.warmUp));
      return spread(pawl, scaled(TRANSFERS.timed), () => rateOf(pawl, scaled(TRANSFERS.timed)));
    });
    const labels = [...Object.values(KINDS), 'Cores that this could keep busy'];
    printTable(
      ['CPU time a transaction', 'Without an app', 'With an app and state roots'],
      labels.map((label, i) => [label, bare[i] ?? '', withApp[i] ?? '']),
    );
  },
};
