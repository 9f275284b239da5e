import { openDirectory } from '@pawl/journal';
import { createLogger, Node } from '@pawl/node';
import { systemClock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { startTestNode } from '../../../../test/support/node';
import { decodeCommit, lastFingerprint } from '../log/commit';
import { historyPage } from './history-page';
import { Replicator } from './replicator';

async function leaderWith(bodies: string[], chain = {}) {
  const leader = await startTestNode({
    config: { chains: { main: { settlement: { finalizeAfterMs: 0 }, ...chain } } },
  });
  for (const body of bodies) await leader.chain.submit(body).then(() => leader.chain.flush());
  return leader;
}

async function replicaOf({ node: { config } }: { node: Node }) {
  const storage = await openDirectory(scratchDirectory(), 'write');
  const node = await Node.open({
    config,
    storage,
    clock: systemClock,
    logger: createLogger('silent'),
  });
  onTestEnd(() => node.close());
  const onAgreement = jest.fn(async () => undefined);
  return { node, onAgreement, replicator: await Replicator.open(node, onAgreement) };
}

const page = async ({ node }: { node: Node }, after: number) =>
  decodeCommit(await historyPage(node.log, after));

it("writes its own segments for the leader's, and serves the same transactions from them", async () => {
  const leader = await leaderWith(['a', 'b', 'c'], { archive: { keepBytes: 0, segmentBytes: 500 } });
  await eventually(async () => expect((await leader.chain.info()).archivedTo).toBeGreaterThan(0));
  const { node, replicator } = await replicaOf(leader);
  await replicator.apply([await page(leader, 0)]);
  expect((await node.chain('main').info()).archivedTo).toBeGreaterThan(0);
  expect(await node.chain('main').txs()).toEqual(await leader.chain.txs());
  expect(replicator.fingerprint).toBe(await node.log.read(lastFingerprint));
});

it('takes the rest of a commit whose beginning it has', async () => {
  const leader = await leaderWith(['a']);
  const { node, replicator, onAgreement } = await replicaOf(leader);
  await replicator.apply([await page(leader, 0)]);
  await leader.chain.submit('b');
  await replicator.apply([await page(leader, 0)]);
  expect(await node.chain('main').txs()).toEqual(await leader.chain.txs());
  expect(onAgreement).toHaveBeenCalledTimes(1);
});

it('refuses another history under the same key, and takes none of it', async () => {
  const [ours, theirs] = [await leaderWith(['a']), await leaderWith(['x', 'y', 'z'])];
  const { replicator } = await replicaOf(ours);
  await replicator.apply([await page(ours, 0)]);
  const { offset, fingerprint: mark } = replicator;
  await expect(replicator.apply([await page(theirs, offset)])).rejects.toThrow('history differs');
  await expect(replicator.compare({ offset, mark: 'another', bytes: 0 })).rejects.toThrow('history differs');
  await expect(replicator.compare({ offset: offset - 1, mark, bytes: 0 })).rejects.toThrow(
    'etcd has lost data',
  );
  expect(replicator.offset).toBe(offset);
});

it('never stores half of a decision', async () => {
  const leader = await leaderWith(['a']);
  const { node, replicator } = await replicaOf(leader);
  const { previous, records } = await page(leader, 0);
  const decode = (index: number) => node.log.catalog.decode(records[index] as (typeof records)[0]);
  const half = records.findIndex((_, i) => decode(i).continues);
  expect(half).toBeGreaterThan(0);
  await expect(replicator.apply([{ previous, records: records.slice(0, half + 1) }])).rejects.toThrow(
    'within a decision',
  );
  expect(replicator.offset).toBe(half);
});

it('notices a commit that was cut short or changed on its way', async () => {
  const bytes = await historyPage((await leaderWith([])).node.log, 0);
  expect(() => decodeCommit(bytes.subarray(0, -1))).toThrow('damaged');
  bytes.writeUInt8(bytes.readUInt8(100) ^ 1, 100);
  expect(() => decodeCommit(bytes)).toThrow('damaged');
});
