import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startEtcd } from '../etcd';
import { using } from '../load';
import { Nodes } from '../nodes';
import { makeDirectory } from '../processes';
import { median, millis, printTable, progress } from '../report';
import type { Scenario } from '../scenario';

const TRANSFERS_PER_ROUND = 5;
const APP = "export default { name: 'last', version: '1', execute: (tx, ctx) => ctx.set('last', tx.index) };";

export const transfer: Scenario = {
  name: 'transfer',
  description: "handing a cluster's lead from member to member, under a plain HTTP writer",
  async run({ rounds }) {
    const app = join(makeDirectory(), 'app.js');
    writeFileSync(app, APP);
    const count = rounds * TRANSFERS_PER_ROUND;
    printTable(
      ['Chain', 'Until the new leader takes writes, median', 'Longest', 'Slowest write, with its retries'],
      [
        ['No app', ...(await measure({}, count))],
        ['An app', ...(await measure({ app }, count))],
      ],
    );
  },
};

function measure(main: { readonly app?: string }, count: number): Promise<string[]> {
  return using(startEtcd(), (etcd) =>
    using(Nodes.start(etcd, { chains: { main }, cluster: { forwardWrites: true } }), async (nodes) => {
      const samples: Sample[] = [];
      while (samples.length < count) samples.push(await transferOnce(nodes));
      await nodes.verify(samples.reduce((sum, { txs }) => sum + txs, 0));
      const times = samples.map(({ transferMs }) => transferMs);
      const slowestMs = Math.max(...samples.map((each) => each.slowestMs));
      return [median(times), Math.max(...times), slowestMs].map((ms) => millis(ms));
    }),
  );
}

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
  const body = randomUUID();
  for (;;) {
    const answer = await fetch(`${url}/v1/chains/main/txs`, { method: 'POST', body });
    const text = await answer.text();
    if (answer.ok) return;
    if (answer.status !== 503) throw new Error(`A write failed: ${text}`);
  }
}
