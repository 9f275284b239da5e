import { setTimeout as sleep } from 'node:timers/promises';
import { batchMaker, blockProducer } from '@pawl/actors';
import { parseVerifierKey, signerFromSeed, txId, verifyBatch, verifyTlogProof } from '@pawl/protocol';
import { fromHex, leafHash, merkleRoot, verifyConsistency, verifyInclusion } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { eventually } from '../../../test/support/eventually';
import { startTestNode, TEST_SIGNER } from '../../../test/support/node';
import vectors from '../../protocol/src/fixtures/vectors.json';

const bodies = (count, prefix = 'tx') => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);
const main = (chain) => ({ chains: { main: chain } });
const NEVER = 3_600_000;
const actorOf = (node, kind) => node.status().actors.find(({ actor }) => actor === kind);

test('a node produces the known answers, byte for byte', async () => {
  let now = vectors.batches[0].timestamp;
  const clock = { ...systemClock, now: () => now };
  const { chain } = await startTestNode({
    clock,
    config: { origin: 'example.com', ...main({ batch: { maxDelayMs: NEVER } }) },
  });
  for (const { start, end, timestamp } of vectors.batches.slice(1)) {
    now = timestamp;
    await chain.submitMany(vectors.txs.slice(start, end).map(({ body }) => Buffer.from(body, 'base64')));
    await chain.flush();
  }
  expect((await chain.info()).verifierKey).toBe(vectors.verifierKey);
  expect(await chain.txs()).toEqual({ txs: vectors.txs, next: 5 });
  expect(await chain.txs({ from: 1, limit: 3 })).toEqual({ txs: vectors.txs.slice(1, 4), next: 4 });
  expect(await chain.txs({ from: 9 })).toEqual({ txs: [], next: 9 });
  expect(await chain.batches()).toEqual({ batches: vectors.batches, next: 3 });
  expect(await chain.inclusionProof(1, 5)).toEqual(vectors.inclusion.hashes);
  expect(await chain.consistencyProof(3, 5)).toEqual(vectors.consistency.hashes);
});

test('a backlog is batched and grouped many at a time, and no further while the disk stands still', async () => {
  const config = main({ batch: { maxTxs: 10 }, block: { maxTxs: 10 } });
  const { node, chain, storage } = await startTestNode({ config });
  const { log } = node;
  // It stops as the transactions become durable, which is before those actors hear of them.
  log.subscribe(({ event }) => event.type === 'TxsSequenced' && storage.hold());
  await chain.submitMany(bodies(3000));
  const made = (states) => [batchMaker, blockProducer].map((model) => states.of(model, 'main').latest.number);
  await eventually(() => expect(made(log.latest)).toEqual([255, 257]));
  await sleep(100);
  expect(made(log.latest)).toEqual([255, 257]);
  expect(made(log.durable)).toEqual([0, 0]);
  // A stream that went past the first of those batches would skip it on a resume.
  expect(chain.clearOfBatches()).toBeLessThanOrEqual(10);

  storage.release();
  await chain.flush();
  expect(made(log.durable)).toEqual([300, 300]);
});

describe('the same bytes get their first index', () => {
  test('twice in one request, and in requests that are in flight together', async () => {
    const { chain } = await startTestNode();
    const answers = await Promise.all([
      chain.submitMany(['a', 'b', 'a']),
      chain.submitMany(['b', 'c']),
      chain.submitMany(['c']),
    ]);
    expect(answers.flat().map(({ index, duplicate }) => [index, duplicate])).toEqual([
      [0, false],
      [1, false],
      [0, true],
      [1, true],
      [2, false],
      [2, true],
    ]);
  });

  test('while the first copy is not yet durable, and neither is answered before it is', async () => {
    const { chain, storage, node } = await startTestNode();
    await node.log.journal.settled();
    const answered = jest.fn((result) => result);
    storage.hold();
    const copies = [];
    for (const body of ['a', 'b', 'c', 'a']) {
      copies.push(chain.submit(body).then(answered));
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
    expect(answered).not.toHaveBeenCalled();
    expect((await chain.txs()).txs).toEqual([]);
    await expect(chain.tx(txId('a'))).rejects.toMatchObject({ code: 'not_found' });
    storage.release();
    expect((await Promise.all(copies))[3]).toEqual({ index: 0, id: txId('a'), duplicate: true });
  });

  test('straight after a restart, and later', async () => {
    const first = await startTestNode();
    await first.chain.submitMany(bodies(3000));
    await first.crash();
    const { chain } = await startTestNode({ data: first.data });
    for (const half of [0, 1500]) {
      const results = await chain.submitMany(bodies(3000).slice(half, half + 1500));
      expect(results.every(({ index, duplicate }, i) => duplicate && index === half + i)).toBe(true);
      await chain.flush();
    }
  });

  test('although a pause or a lower limit would now refuse them', async () => {
    const first = await startTestNode();
    await first.chain.submit('a long body');
    await first.chain.pause();
    await first.node.close();
    const { chain } = await startTestNode({ data: first.data, config: main({ maxTxBytes: 4 }) });
    expect(await chain.submit('a long body')).toMatchObject({ index: 0, duplicate: true });
  });
});

test('each item of a request has its own result, and the new ones are consecutive', async () => {
  const { chain } = await startTestNode({ config: main({ maxTxBytes: 4 }) });
  expect(await chain.submitMany(['a', 'too long', '', 'b'])).toMatchObject([
    { index: 0 },
    { error: { code: 'too_large', detail: expect.stringContaining('8 bytes') } },
    { error: { code: 'invalid' } },
    { index: 1 },
  ]);
  expect((await chain.txs()).txs.map(({ body }) => atob(body))).toEqual(['a', 'b']);
});

test('a pause lasts through a crash', async () => {
  const first = await startTestNode();
  await first.chain.pause();
  await first.crash();
  const { chain, node } = await startTestNode({ data: first.data });
  await expect(chain.submit('a')).rejects.toMatchObject({ code: 'paused' });
  expect(actorOf(node, 'ingest').state).toBe('paused');
  await chain.resume();
  expect(await chain.submit('a')).toMatchObject({ index: 0, duplicate: false });
});

test('a failed write is not acknowledged, and stops the node', async () => {
  const { chain, storage, node } = await startTestNode();
  storage.breakWith(new Error('EIO'));
  await expect(chain.submit('a')).rejects.toMatchObject({
    code: 'unavailable',
    detail: expect.stringContaining('EIO'),
  });
  await expect(node.closed).rejects.toThrow(/could not be written: EIO/);
});

test('more than may be admitted is refused as overloaded, on that chain alone', async () => {
  const config = { limits: { admittedBytes: 1 << 20 }, chains: { busy: {}, quiet: {} } };
  const { node, chain, storage } = await startTestNode({ config });
  storage.hold();
  const large = (i) => chain.submit(String(i).repeat(100_000)).catch(({ code }) => code);
  const answers = Promise.all([
    ...Array.from({ length: 10 }, (_, i) => large(i)),
    large('a'),
    node.chain('quiet').submit('q'),
  ]);
  storage.release();
  expect((await answers).slice(9)).toMatchObject([{ index: 9 }, 'overloaded', { index: 0 }]);
});

test('the unbatched tail after a crash goes into batches of the usual limit', async () => {
  const first = await startTestNode({ config: main({ batch: { maxDelayMs: NEVER } }) });
  await first.chain.submitMany(bodies(25));
  await first.crash();
  const { chain } = await startTestNode({ data: first.data, config: main({ batch: { maxTxs: 10 } }) });
  await chain.tx(txId('tx 24'), { wait: 'batched' });
  const { batches } = await chain.batches();
  expect(batches.map(({ end }) => end)).toEqual([0, 10, 20, 25]);
  const { txs } = await chain.txs();
  const key = parseVerifierKey((await chain.info()).verifierKey);
  batches.slice(1).forEach((batch, i) => {
    verifyBatch(batch, key, batches[i]);
    expect(batch.chainHash).toBe(txs[batch.end - 1].chainHash);
  });
});

test('a restart does not put off the deadline of a batch', async () => {
  const config = main({ batch: { maxDelayMs: NEVER } });
  const first = await startTestNode({ config });
  await first.chain.submit('a');
  await eventually(() => expect(actorOf(first.node, 'batch-maker').state).toBe('open'));
  await first.node.log.journal.settled();
  await first.crash();
  const clock = { ...systemClock, now: () => Date.now() + NEVER };
  const { chain } = await startTestNode({ data: first.data, config, clock });
  expect(await chain.tx(txId('a'), { wait: 'batched', timeoutMs: 10_000 })).toMatchObject({ batch: 1 });
});

test('sequencing goes on while the batch-maker fails, and batches catch up when it is back', async () => {
  let broken = false;
  const sign = (message) => {
    if (broken) throw new Error('the key is unplugged');
    return TEST_SIGNER.sign(message);
  };
  const { chain, node } = await startTestNode({
    signer: { ...TEST_SIGNER, sign },
    config: main({ batch: { maxTxs: 500 } }),
  });
  broken = true;
  for (let i = 0; i < 20; i++) await chain.submitMany(bodies(100, `round ${i}`));
  await eventually(() =>
    expect(actorOf(node, 'batch-maker')).toMatchObject({
      health: 'failed',
      lag: 2000,
      mailbox: { messages: 0 },
      error: 'the key is unplugged',
    }),
  );
  broken = false;
  await eventually(async () => expect(await chain.batch('latest')).toMatchObject({ number: 4, end: 2000 }));
});

test('proofs hold across tiles of two levels', async () => {
  const { chain } = await startTestNode({ config: main({ batch: { maxTxs: 700 } }) });
  const all = bodies(1500);
  for (let i = 0; i < all.length; i += 50) await chain.submitMany(all.slice(i, i + 50));
  await chain.flush();
  const ids = all.map((body) => fromHex(txId(body)));
  const tree = (size) => ({ size, root: merkleRoot(ids.slice(0, size)) });
  for (const [index, size] of [
    [0, 1],
    [255, 256],
    [256, 1025],
    [1499, 1500],
  ]) {
    verifyInclusion(leafHash(ids[index]), index, tree(size), await chain.inclusionProof(index, size));
    verifyConsistency(tree(index + 1), tree(size), await chain.consistencyProof(index + 1, size));
  }
  const key = parseVerifierKey((await chain.info()).verifierKey);
  expect(verifyTlogProof(await chain.proof(txId(all[777])), txId(all[777]), key)).toMatchObject({
    index: 777,
    size: 1500,
  });
  await expect(chain.inclusionProof(0, 1501)).rejects.toMatchObject({ code: 'not_yet' });
  await expect(chain.tile({ level: 1, index: 0, width: 6 })).rejects.toMatchObject({ code: 'not_found' });
  expect(await chain.tile({ level: 1, index: 0, width: 5 })).toHaveLength(5 * 32);
});

test('closing batches what is sequenced, ends waits, and refuses more', async () => {
  const config = main({ batch: { maxDelayMs: NEVER }, settlement: { kind: 'manual' } });
  const first = await startTestNode({ config });
  const waiting = first.chain.submit('a', { wait: 'finalized' });
  await first.node.drain();
  expect(await waiting).toMatchObject({ index: 0, batch: 1 });
  await expect(first.chain.submit('b')).rejects.toMatchObject({ code: 'unavailable' });
});

test.each([
  ['another key', { signer: signerFromSeed(new Uint8Array(32)) }, /signed with another key/],
  ['another origin', { config: { origin: 'other.example' } }, /origin pawl\.local.*is fixed/],
  ['a config without its chain', { config: { chains: { other: {} } } }, /holds the chain "main".*retired/],
])('a directory with data refuses %s, and opens as it was afterwards', async (_, options, message) => {
  const first = await startTestNode();
  await first.chain.submit('a');
  await first.node.close();
  await expect(startTestNode({ data: first.data, ...options })).rejects.toThrow(message);
  const { chain, node } = await startTestNode({ data: first.data });
  expect([node.chainNames, (await chain.info()).size]).toEqual([['main'], 1]);
});

test('a retired chain answers known ids and takes nothing new', async () => {
  const first = await startTestNode();
  await first.chain.submit('a');
  await first.node.close();
  const { chain } = await startTestNode({ data: first.data, config: main({ retired: true }) });
  expect(await chain.submitMany(['a', 'b'])).toMatchObject([{ index: 0 }, { error: { code: 'forbidden' } }]);
});

test('nothing is signed before the chain is created, even if the sequencer crashes at its first try', async () => {
  const now = jest.fn(Date.now).mockImplementationOnce(() => {
    throw new Error('the first event cannot be recorded');
  });
  const { node } = await startTestNode({ clock: { ...systemClock, now } });
  const [first] = await node.log.read((view) => node.log.catalog.events(view, 'main', [1]));
  expect(first.type).toBe('ChainCreated');
  expect(node.status().actors.find(({ actor }) => actor === 'sequencer').restarts).toBe(1);
});

test('a backlog that needs look-ups is still placed in order, in commits of a few MiB', async () => {
  const { chain, storage } = await startTestNode();
  await chain.submit('known');
  const commit = jest.spyOn(storage.store, 'commit');
  const requests = Array.from({ length: 150 }, (_, n) => ['known', `${n}`.padEnd(100_000)]);
  const answers = await Promise.all(requests.map((bodies) => chain.submitMany(bodies)));
  expect(answers.map((results) => results.map(({ index }) => index))).toEqual(
    requests.map((_, n) => [0, n + 1]),
  );
  const sizes = commit.mock.calls.map(([writes]) =>
    writes.reduce((sum, { value }) => sum + (value?.length ?? 0), 0),
  );
  expect(Math.max(...sizes)).toBeLessThan(8 * 1024 * 1024);
});
