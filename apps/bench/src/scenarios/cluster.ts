import { setTimeout as sleep } from 'node:timers/promises';
import { startEtcd, type Etcd } from '../etcd';
import { BULK, drive, LONE, newBodies, using } from '../load';
import { Nodes } from '../nodes';
import { connect } from '../pawl';
import type { Pawl } from '../pawl';
import { mebibytes, median, millis, perSecond, printTable, progress, times } from '../report';
import type { Scenario, Settings } from '../scenario';

/** Three nodes that compile their hot code at once take the machine for about this long. */
const WARM_UP_STRETCHES = 2;
const STRETCHES = 6;
const STRETCH_SECONDS = 10;

interface Sample {
  readonly txs: number;
  readonly ms: number;
}

export const cluster: Scenario = {
  name: 'cluster',
  description:
    "three nodes on three members of etcd, all on this machine: latency, throughput, etcd's size, fail-over",
  run: ({ scale, rounds, seconds }) =>
    using(startEtcd(), async (etcd) => {
      const nodes = await Nodes.start(etcd);
      try {
        const loneTxs = await compareWithPut(await nodes.leader(), etcd, { scale, rounds, seconds });
        const bulkTxs = await sustain(nodes, etcd, STRETCH_SECONDS * scale);
        const after = await drive(await nodes.leader(), LONE, { seconds: seconds * scale });
        const outages: number[] = [];
        for (let round = 0; round < rounds; round++) outages.push(await failOver(nodes));
        await nodes.verify(loneTxs + bulkTxs + after.txs + 2 * rounds);
        printTable(
          ['Lone just after bulk, median', "Leader's death to next write, median", 'Longest'],
          [[millis(after.p50Ms), millis(median(outages)), millis(Math.max(...outages))]],
        );
      } finally {
        await nodes.stop();
      }
    }),
};

/** Times `lone` in turns with a bare put, once both are warm. Gives the number of transactions. */
async function compareWithPut(
  leader: Pawl,
  etcd: Etcd,
  { scale, rounds, seconds }: Pick<Settings, 'scale' | 'rounds' | 'seconds'>,
): Promise<number> {
  const shortening = Math.min(1, scale);
  const warmUpSeconds = WARM_UP_STRETCHES * STRETCH_SECONDS * shortening;
  let { txs } = await drive(leader, LONE, { seconds: warmUpSeconds });
  await etcd.medianPutMs(warmUpSeconds);
  const [submits, puts]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const lone = await drive(leader, LONE, { seconds: seconds * shortening });
    txs += lone.txs;
    submits.push(lone.p50Ms);
    puts.push(await etcd.medianPutMs(seconds * shortening));
  }
  printTable(
    ['Lone, median', 'One bare put to etcd, median', 'Ratio'],
    [[millis(median(submits)), millis(median(puts)), times(median(submits) / median(puts))]],
  );
  return txs;
}

/** The load never pauses, and a stretch counts what the slowest node has applied, so a backlog cannot pass for throughput. */
async function sustain(nodes: Nodes, etcd: Etcd, seconds: number): Promise<number> {
  const leader = await nodes.leader();
  const target = { callers: leader.callers, catchUp: () => leader.catchUp().then(() => nodes.catchUp()) };
  const began = performance.now();
  async function sampleAfter(stretches: number): Promise<Sample> {
    await sleep(began + stretches * seconds * 1000 - performance.now());
    return { txs: await nodes.heldByAll(), ms: performance.now() };
  }
  async function watch(): Promise<{ first: Sample; rows: string[][] }> {
    const first = await sampleAfter(WARM_UP_STRETCHES);
    const rows: string[][] = [];
    for (let [stretch, from] = [1, first]; stretch <= STRETCHES; stretch++) {
      const to = await sampleAfter(WARM_UP_STRETCHES + stretch);
      const row = [
        String(to.txs),
        rateBetween(from, to),
        mebibytes(await etcd.bytes()),
        mebibytes(await etcd.memoryBytes()),
      ];
      progress(row.join(', '));
      rows.push(row);
      from = to;
    }
    return { first, rows };
  }
  const loading = drive(target, BULK, { seconds: (WARM_UP_STRETCHES + STRETCHES) * seconds });
  const [{ txs, p99Ms }, { first, rows }] = await Promise.all([loading, watch()]);
  const whole = rateBetween(first, { txs, ms: performance.now() });
  printTable(['Up to', 'Bulk', "etcd's file", "etcd's memory"], rows);
  printTable(['Bulk, until all is sealed and on every node', 'p99'], [[whole, millis(p99Ms)]]);
  return txs;
}

function rateBetween(from: Sample, to: Sample): string {
  return perSecond(((to.txs - from.txs) * 1000) / (to.ms - from.ms));
}

/** From SIGKILL to the answer to a submit, by a client that was talking to the leader. It adds two transactions. */
async function failOver(nodes: Nodes): Promise<number> {
  const client = connect({ url: nodes.all.map(({ url }) => url) });
  await client.submitMany(newBodies(1));
  const leader = await nodes.leader();
  const began = performance.now();
  await leader.kill();
  await client.submitMany(newBodies(1));
  const outageMs = performance.now() - began;
  progress(`fail-over: ${millis(outageMs)}`);
  await nodes.restart(leader);
  return outageMs;
}
