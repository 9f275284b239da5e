import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@pawl/client';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { filesOf } from './support/history';
import { runPawl, startServer } from './support/process';

/** `PRUNING_TXS=1000000` is the full run. */
const TOTAL = Number(process.env.PRUNING_TXS ?? 20_000);
const [WRITERS, PER_REQUEST] = [4, 250];

const bodyOf = (serial) => String(serial).padEnd(200, ` of ${serial % 997}`);

test(
  `four writers send ${TOTAL} transactions while the pruner runs flat out and readers cross its boundary`,
  async () => {
    const cwd = scratchDirectory();
    const main = {
      batch: { maxDelayMs: 10 },
      block: { timeMs: 10 },
      settlement: { finalizeAfterMs: 0 },
      archive: { keepBytes: 0, segmentBytes: 200_000 },
    };
    writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main } }));
    const server = await startServer({ cwd });
    const errors = [];
    const client = () => connect({ url: server.url, onRetry: ({ detail }) => errors.push(detail) });
    const chain = client();

    const indexOf = new Int32Array(TOTAL).fill(-1);
    const followed = [];
    const sampled = [];
    let [next, writing, crossings] = [0, true, 0];

    async function write(own) {
      while (next < TOTAL) {
        const serials = Array.from({ length: Math.min(PER_REQUEST, TOTAL - next) }, () => next++);
        const results = await own.submitMany(serials.map(bodyOf));
        results.forEach(({ index, duplicate }, i) => (indexOf[serials[i]] = duplicate ? -1 : index));
      }
    }

    async function follow() {
      for await (const tx of client().follow({ from: 0, to: TOTAL })) followed.push(parseInt(tx.text()));
    }

    async function readAcrossBoundary() {
      while (writing || crossings === 0) {
        const { archivedTo, size } = await chain.info();
        const from = Math.max(0, archivedTo - 50);
        const { txs } = await chain.txs({ from, limit: 100 });
        expect(txs.length).toBeGreaterThanOrEqual(Math.min(100, size - from));
        expect(txs.map(({ index }) => index)).toEqual(txs.map((_, i) => from + i));
        sampled.push(...txs.filter((_, i) => i % 7 === 0));
        if (archivedTo === 0) await sleep(5);
        else crossings++;
      }
    }

    async function resendPruned() {
      while (writing) {
        const index = Math.min((await chain.info()).archivedTo, followed.length) - 1;
        if (index >= 0)
          expect(await chain.submit(bodyOf(followed[index]))).toMatchObject({ index, duplicate: true });
        await sleep(20);
      }
    }

    const writers = Promise.all(Array.from({ length: WRITERS }, () => write(client())));
    await Promise.all([
      writers.finally(() => (writing = false)),
      follow(),
      readAcrossBoundary(),
      readAcrossBoundary(),
      resendPruned(),
    ]);
    await eventually(
      async () => expect((await chain.info()).archivedTo).toBeGreaterThan(TOTAL - 2000),
      TOTAL + 20_000,
    );

    expect([followed.length, followed.findIndex((serial, index) => indexOf[serial] !== index)]).toEqual([
      TOTAL,
      -1,
    ]);
    expect(sampled.filter(({ index, body }) => atob(body) !== bodyOf(followed[index]))).toEqual([]);
    expect(await chain.submit(bodyOf(followed[0]))).toMatchObject({ index: 0, duplicate: true });
    expect((await chain.node.status()).actors.filter(({ restarts, error }) => restarts || error)).toEqual([]);
    const { stderr } = await server.kill();
    expect([errors, stderr.match(/.*"level":"(warn|error)".*/g)]).toEqual([[], null]);
    expect(filesOf(server.data, /\.seg$/).length).toBeGreaterThan(TOTAL / 2500);

    const { stdout } = await runPawl(['replay', '--json', '--data', server.data]);
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, chains: { main: { size: TOTAL } } });
  },
  TOTAL + 120_000,
);
