import { startEtcd } from '../etcd';
import { newBodies, using } from '../load';
import { Nodes } from '../nodes';
import { median, millis, printTable, progress } from '../report';
import type { Scenario } from '../scenario';

const TRANSFERS_PER_ROUND = 5;

export const transfer: Scenario = {
  name: 'transfer',
  description: "handing a cluster's lead from member to member, under a plain HTTP writer",
  run: ({ rounds }) =>
    using(startEtcd(), (etcd) =>
      using(Nodes.start(etcd, { forwardWrites: true }), async (nodes) => {
        const samples: Sample[] = [];
        while (samples.length < rounds * TRANSFERS_PER_ROUND) samples.push(await transferOnce(nodes));
        await nodes.verify(samples.reduce((sum, { txs }) => sum + txs, 0));
        const row = (name: string, times: number[]): string[] => [
          name,
          millis(median(times)),
          millis(Math.max(...times)),
        ];
        printTable(
          ['', 'Median', 'Longest'],
          [
            row(
              'From the order until the new leader takes writes',
              samples.map(({ transferMs }) => transferMs),
            ),
            row(
              'The slowest write meanwhile, with its retries',
              samples.map(({ slowestMs }) => slowestMs),
            ),
          ],
        );
      }),
    ),
};

interface Sample {
  readonly transferMs: number;
  readonly slowestMs: number;
  readonly txs: number;
}

/** The lead goes to the next member, while a writer sends to the third. */
async function transferOnce(nodes: Nodes): Promise<Sample> {
  await nodes.catchUp();
  const leader = await nodes.leader();
  const urlAfter = (places: number): string =>
    nodes.all[(nodes.all.indexOf(leader) + places) % nodes.all.length]?.url ?? '';
  let [txs, slowestMs, isOver] = [0, 0, false];
  async function write(): Promise<void> {
    for (; !isOver; txs++) {
      const began = performance.now();
      await submit(urlAfter(2));
      slowestMs = Math.max(slowestMs, performance.now() - began);
    }
  }
  async function order(): Promise<number> {
    const began = performance.now();
    await leader
      .client()
      .admin.transfer(urlAfter(1))
      .finally(() => (isOver = true));
    return performance.now() - began;
  }
  const [transferMs] = await Promise.all([order(), write()]);
  progress(`transfer: ${millis(transferMs)}`);
  return { transferMs, slowestMs, txs };
}

async function submit(url: string): Promise<void> {
  const [body] = newBodies(1);
  for (;;) {
    const answer = await fetch(`${url}/v1/chains/main/txs`, { method: 'POST', body });
    const text = await answer.text();
    if (answer.ok) return;
    if (answer.status !== 503) throw new Error(`A write failed: ${text}`);
  }
}
