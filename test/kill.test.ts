import { setTimeout as sleep } from 'node:timers/promises';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';

const KILLS = 8;

test('through repeated SIGKILLs under four writers, every index and every signed batch stays', async () => {
  const config = join(scratchDirectory(), 'pawl.yaml');
  writeFileSync(config, 'chains: { main: { batch: { maxTxs: 50, maxDelayMs: 5 }, block: { timeMs: 20 } } }');
  const args = ['--config', config];
  let server = await startServer({ args });
  const { url, port, data } = server;
  const { verifierKey } = await connect({ url }).info();

  const acknowledged = new Map();
  const batchesSeen = new Map();
  const changed = [];
  const remember = (seen, key, value) => {
    if ((seen.get(key) ?? value) !== value) changed.push(key);
    seen.set(key, value);
  };
  let running = true;

  // They retry at once and without the client's back-off, so that each kill lands among writes.
  const request = (path, init?) =>
    eventually(async () => {
      const response = await fetch(`${url}/v1/chains/main${path}`, init);
      expect(response.status).toBe(200);
      return response.json();
    });
  async function write(writer) {
    for (let round = 0; running; round++) {
      // Some bodies are the writer's own, and one is sent by all four.
      const txs = [
        ...Array.from({ length: 1 + writer * 7 }, (_, i) => `${writer} ${round} ${i}`),
        `all ${round}`,
      ];
      const init = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ txs, encoding: 'utf8' }),
      };
      const { results } = await request('/txs/bulk', init);
      txs.forEach((body, i) => remember(acknowledged, body, results[i].index));
    }
  }
  async function watchBatches() {
    while (running) {
      const batch = await request('/batches/latest');
      remember(batchesSeen, batch.number, JSON.stringify(batch));
    }
  }
  const work = Promise.all([write(0), write(1), write(2), write(3), watchBatches()]);

  for (let kill = 0; kill < KILLS; kill++) {
    const before = acknowledged.size;
    await eventually(() => expect(acknowledged.size).toBeGreaterThan(before + 200));
    await sleep(kill * 7);
    await server.kill('SIGKILL');
    server = await startServer({ args, port, data });
  }
  running = false;
  await work;

  const chain = connect({ url, verifierKey });
  const stored = new Map();
  const { size } = await chain.info();
  for await (const { index, body } of chain.follow({ from: 0, to: size }))
    stored.set(Buffer.from(body).toString(), index);
  expect(changed).toEqual([]);
  expect(stored.size).toBe(size);
  expect([...acknowledged].filter(([body, index]) => stored.get(body) !== index)).toEqual([]);
  expect(acknowledged.size).toBe(size);
  expect(batchesSeen.size).toBeGreaterThan(KILLS);
  for (const [number, batch] of batchesSeen) expect(await chain.batch(number)).toEqual(JSON.parse(batch));

  await server.kill('SIGKILL');
  expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });
}, 120_000);
