import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startNode } from 'pawl';
import { connect, txId } from 'pawl/client';
import { fromHex, leafHash, toHex, verifyConsistency, verifyInclusion } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from './support/cleanup';

const APP = `export default {
  name: 'notes',
  version: '1',
  check(tx) { if (tx.text() === 'bad') throw new Error('not here'); },
  execute(tx, ctx) { ctx.set(tx.text(), tx.index); ctx.emit('noted', tx.index); return tx.index; },
};`;

async function setUp(main = {}) {
  const node = await startNode({
    data: scratchDirectory(),
    config: { chains: { main } },
    http: { port: 0 },
    logLevel: 'silent',
  });
  onTestEnd(() => node.close());
  const { verifierKey } = await node.chain().info();
  return connect({ url: node.url, verifierKey, adminToken: node.adminToken, retryForMs: 0 });
}

async function take(count, items) {
  const taken = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}

describe('the client, against a real node,', () => {
  it('submits in call order, and reads the order with its proofs', async () => {
    const chain = await setUp();
    const bodies = Array.from({ length: 300 }, (_, i) => `tx ${i}`);
    const results = await Promise.all(
      bodies.map((body, i) => chain.submit(body, i % 3 ? {} : { wait: 'batched' })),
    );
    expect(results).toMatchObject(bodies.map((body, index) => ({ index, id: txId(body), duplicate: false })));
    const older = await chain.checkpoint();
    expect(await chain.submitMany(['', 'tx 5', 'last'])).toMatchObject([
      { error: { code: 'invalid' } },
      { index: 5, duplicate: true },
      { index: 300, duplicate: false },
    ]);

    const { batch } = await chain.tx(txId('last'), { wait: 'batched' });
    expect((await chain.batches({ from: batch })).batches).toEqual([await chain.batch(batch)]);
    expect((await take(3, chain.follow({ from: 298 }))).map((tx) => tx.text())).toEqual([
      'tx 298',
      'tx 299',
      'last',
    ]);
    expect(await chain.txs({ from: 7, limit: 1 })).toMatchObject({ txs: [{ id: txId('tx 7') }], next: 8 });

    const newer = await chain.checkpoint({ since: older.text });
    const leaf = leafHash(fromHex(txId('last')));
    expect(await chain.proof(txId('last'))).toMatchObject({ index: 300, root: newer.root });
    verifyInclusion(leaf, 300, newer, await chain.inclusionProof(300, 301));
    verifyConsistency(older, newer, await chain.consistencyProof(older.size, 301));
    expect(toHex(await chain.tile({ level: 0, index: 1, width: 45 })).slice(-64)).toBe(leaf);
  });

  it('follows a batch that is too large to hold', async () => {
    const chain = await setUp({ batch: { maxDelayMs: 600_000 } });
    const bodies = Array.from({ length: 300 }, (_, i) => Buffer.alloc(128 * 1024, `${i} `));
    await chain.submitMany(bodies);
    await chain.admin.flush();
    const txs = await take(300, chain.follow());
    expect(txs.map((tx) => [txId(tx.body), tx.batch.number])).toEqual(bodies.map((body) => [txId(body), 1]));
  });

  it('reads what an app did, and settles it', async () => {
    const app = join(scratchDirectory(), 'app.js');
    writeFileSync(app, APP);
    const chain = await setUp({ app, block: { timeMs: 600_000 }, settlement: { kind: 'manual' } });
    await expect(chain.submit('bad')).rejects.toMatchObject({ code: 'rejected' });
    const keys = ['a/b?é%', '..'];
    expect(await chain.submitMany(keys, { wait: 'executed' })).toMatchObject([
      { receipt: { output: 0 } },
      { receipt: { output: 1 } },
    ]);
    expect(await chain.pendingBlock()).toMatchObject({ number: 1, end: 2 });
    expect(await Promise.all(keys.map((key) => chain.state(key)))).toMatchObject([
      { value: 0 },
      { value: 1 },
    ]);
    expect((await chain.listState({ prefix: 'a/b?' })).entries).toEqual([{ key: keys[0], value: 0 }]);
    expect(await chain.submit('..', { wait: 'sealed', timeoutMs: 10 })).toMatchObject({
      status: 'executed',
      duplicate: true,
    });

    await chain.admin.flush();
    expect(await chain.pendingBlock()).toBeNull();
    const block = await chain.block(1, { receipts: true, diff: true });
    expect(block.diff).toEqual({ [keys[0]]: 0, '..': 1 });
    expect(await take(1, chain.followBlocks({ from: 1, receipts: true, diff: true }))).toEqual([block]);
    expect((await chain.logs({ from: 1, topic: 'noted' })).logs).toMatchObject([{ data: 0 }, { data: 1 }]);

    await chain.admin.settle({ safe: 1, finalized: 1 });
    expect(await chain.submit('..', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
    const heads = await chain.heads();
    expect(heads.crossFinalized).toEqual({ number: 1, hash: block.hash });
    expect(await take(1, chain.followHeads())).toEqual([heads]);
  });

  it('pauses, and reads the routes that belong to no chain', async () => {
    const chain = await setUp();
    await chain.admin.pause();
    await expect(chain.submit('a')).rejects.toMatchObject({ code: 'paused' });
    expect(await chain.node.chains()).toMatchObject([{ name: 'main', paused: true }]);
    await chain.admin.resume();
    expect(await chain.submit('a')).toMatchObject({ index: 0 });

    expect([await chain.node.isHealthy(), await chain.node.isReady()]).toEqual([true, true]);
    expect((await chain.node.status()).chains).toMatchObject([{ size: 1 }]);
    expect(await chain.node.metrics()).toContain('# TYPE pawl_');
    expect((await take(1, chain.admin.backup()))[0].length).toBeGreaterThan(0);
    expect(await chain.node.openapi()).toHaveProperty('paths');
    expect(await chain.node.rpc('nothing')).toMatchObject({ error: { code: -32601 } });
  });
});
