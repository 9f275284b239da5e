import { audit } from '@pawl/client';
import { fromHex, leafHash, merkleRoot, txId, verifyConsistency, verifyInclusion } from '@pawl/protocol';
import { connect } from 'pawl/client';
import { eventually } from '../../../../test/support/eventually';
import { bodiesOf, startTally } from '../../../../test/support/history';
import { expectProblem, listenFor, MAIN, NEVER_MS, startServedNode } from '../fixtures/served-node';

test('the block log has a checkpoint, tiles and proofs, beyond its first tile too', async () => {
  const { url, get, chain } = await listenFor(
    await startTally({ block: { maxTxs: 1 }, batch: { maxDelayMs: 0 } }),
  );
  const { blockLog } = connect({ url });
  const first = await blockLog.checkpoint();
  await chain.submitMany(bodiesOf(0, 299), { wait: 'sealed' });
  await eventually(async () => expect((await blockLog.checkpoint()).size).toBe(300));

  const entries = await Promise.all(
    Array.from({ length: 300 }, async (_, n) => fromHex((await chain.block(n)).hash)),
  );
  const head = await blockLog.checkpoint();
  expect(head).toMatchObject({ origin: 'example.com/main/blocks', root: merkleRoot(entries) });
  // Three lines and no extension, an empty line, and the signature.
  expect(head.text.split('\n').indexOf('')).toBe(3);
  verifyInclusion(leafHash(entries[7]), 7, head, await blockLog.inclusionProof(7, 300));
  verifyConsistency(first, head, await blockLog.consistencyProof(1, 300));
  expect([...(await blockLog.tile({ level: 1, index: 0, width: 1 }))]).toEqual([
    ...fromHex(merkleRoot(entries.slice(0, 256))),
  ]);
  expect((await audit({ url })).blockLog).toMatchObject({ size: 300, stateRoots: 0 });

  expectProblem(await get(`${MAIN}/block-log/tile/entries/001`), 404, 'not_found', 'size 300');
  expectProblem(await get(`${MAIN}/block-log/proofs/inclusion?index=0&size=301`), 409, 'not_yet', 'size 300');
});

test('a receipt is proved once its block is sealed and logged', async () => {
  const { url, get, chain } = await listenFor(await startTally({ block: { timeMs: NEVER_MS } }));
  const [, { id }] = await chain.submitMany(bodiesOf(0, 3), { wait: 'executed' });
  expectProblem(await get(`${MAIN}/txs/${id}/receipt-proof`), 409, 'not_yet', 'not in a sealed block');
  expectProblem(await get(`${MAIN}/txs/${txId('never sent')}/receipt-proof`), 404, 'not_found');
  await chain.flush();
  expect(await connect({ url }).proveReceipt(id)).toMatchObject({
    receipt: { index: 1, output: 1 },
    block: { number: 1 },
    stateRoot: null,
  });
});

test('a chain that has nothing to prove says why', async () => {
  const { get, chain } = await startServedNode({ config: { follow: { l1: { chainId: 1, retired: true } } } });
  const { id } = await chain.submit('a');
  await chain.flush();
  expectProblem(await get(`${MAIN}/txs/${id}/receipt-proof`), 404, 'not_found', 'no app ran');
  expectProblem(await get(`${MAIN}/proofs/state?key=a`), 404, 'not_found', 'runs no app');
  expectProblem(await get(`${MAIN}/proofs/state`), 400, 'invalid', 'key');
  for (const path of ['block-log/checkpoint', 'proofs/state?key=a'])
    expectProblem(await get(`/v1/chains/l1/${path}`), 404, 'not_found', 'is followed');
});
