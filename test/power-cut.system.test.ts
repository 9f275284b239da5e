// Real power cuts: the file system under a busy node stops dead, and loses all that it had not written.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'pawl/client';
import { Random } from '../apps/simulator/src/random';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { powerCutDisk } from './support/power-cut-disk';
import { runPawl, startServer } from './support/process';

const CUTS = Number(process.env.POWER_CUTS ?? 9);
/** A directory is checked whole and replaced after this many, so that a long run fits its disk. */
const CUTS_PER_DIRECTORY = 10;
const MOUNT_OPTIONS = ['defaults', 'data=writeback', 'nodelalloc'];
/** Small archive files and blocks, so that a cut may also meet the pruner or a compaction at work. */
const CONFIG = `chains:
  main:
    batch: { maxDelayMs: 20 }
    block: { timeMs: 50 }
    settlement: { finalizeAfterMs: 0 }
    archive: { keepBytes: 1000000, segmentBytes: 1000000 }`;

let nonce = 0;

/** Sends until the node is gone, and notes each id's index. Plain HTTP, since the client would wait for the node. */
async function write(url, acknowledged, { txs, bytes }) {
  const headers = { 'content-type': 'application/json' };
  for (;;) {
    const bodies = Array.from({ length: txs }, () => btoa(`${nonce++} `.padEnd(bytes, 'x')));
    const body = JSON.stringify({ txs: bodies });
    const answer = await fetch(`${url}/v1/chains/main/txs/bulk`, { method: 'POST', headers, body })
      .then((response) => response.json())
      .catch(() => null);
    if (!answer?.results) return;
    for (const { id, index } of answer.results) acknowledged.set(index, id);
  }
}

/** The last batch that the node showed before it went. */
async function watchBatches(url) {
  for (let latest = null; ; await sleep(10)) {
    const batch = await fetch(`${url}/v1/chains/main/batches/latest`)
      .then((response) => response.json())
      .catch(() => null);
    if (!batch?.signature) return latest;
    latest = batch;
  }
}

async function expectKept(url, acknowledged, batch) {
  const chain = connect({ url });
  const missing = new Map(acknowledged);
  const { size } = await chain.info();
  for (let from = Math.min(...acknowledged.keys()); from < size;) {
    const { txs, next } = await chain.txs({ from, limit: 1000 });
    for (const { index, id } of txs) if (missing.get(index) === id) missing.delete(index);
    from = next;
  }
  expect([...missing.keys()]).toEqual([]);
  if (batch) expect(await chain.batch(batch.number)).toEqual(batch);
}

test.each(MOUNT_OPTIONS)(
  'after each power cut on ext4 (%s), the node starts by itself with all that it acknowledged or signed',
  async (mountOptions) => {
    const random = new Random(1);
    const disk = powerCutDisk(mountOptions);
    const [data, cwd] = [join(disk.path, 'data'), scratchDirectory()];
    writeFileSync(join(cwd, 'pawl.yaml'), CONFIG);
    const count = { cuts: 0, acknowledged: 0, unfinished: 0 };

    while (count.cuts < CUTS / MOUNT_OPTIONS.length) {
      let server = await startServer({ data, cwd });
      do {
        const acknowledged = new Map();
        const shapes = [
          { txs: 1, bytes: 50 },
          ...[1, 2].map(() => ({ txs: random.between(20, 200), bytes: 1000 })),
        ];
        const writers = shapes.map((shape) => write(server.url, acknowledged, shape));
        const batch = watchBatches(server.url);
        await eventually(() => expect(acknowledged.size).toBeGreaterThan(0));
        await sleep(random.below(400));

        disk.cutPower();
        await Promise.all([server.kill(), ...writers, batch]);
        await disk.powerOn();

        server = await startServer({ data, cwd });
        await expectKept(server.url, acknowledged, await batch);
        count.acknowledged += acknowledged.size;
      } while (++count.cuts % CUTS_PER_DIRECTORY > 0 && count.cuts < CUTS / MOUNT_OPTIONS.length);

      expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
      expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });
      count.unfinished += readdirSync(data).filter((name) => name.startsWith('unfinished-')).length;
      rmSync(data, { recursive: true });
    }
    process.stderr.write(`Power cuts on ext4 (${mountOptions}): ${JSON.stringify(count)}\n`);
  },
  60_000 + CUTS * 10_000,
);
