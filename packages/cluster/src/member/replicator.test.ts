import { openDirectory } from '@pawl/journal';
import { createLogger, Node } from '@pawl/node';
import { encodeEvent, systemClock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { startTestNode } from '../../../../test/support/node';
import { decodeCommit, decodePage, fingerprintOf, lastRecord } from '../log/commit';
import { digestOf, pastDigest } from '../log/digest';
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
  decodePage(await historyPage(node.log, after, true));

it("writes its own segments for the leader's, and serves the same transactions from them", async () => {
  const leader = await leaderWith(['a', 'b', 'c'], { archive: { keepBytes: 0, segmentBytes: 500 } });
  await eventually(async () => expect((await leader.chain.info()).archivedTo).toBeGreaterThan(0));
  const { node, replicator } = await replicaOf(leader);
  await replicator.apply([await page(leader, 0)]);
  expect((await node.chain('main').info()).archivedTo).toBeGreaterThan(0);
  expect(await node.chain('main').txs()).toEqual(await leader.chain.txs());
  expect(replicator.fingerprint).toBe(fingerprintOf(await node.log.read(lastRecord)));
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
  await expect(replicator.compare({ head: { offset, mark: 'another' } })).rejects.toThrow('history differs');
  await expect(replicator.compare({ head: { offset: offset - 1, mark } })).rejects.toThrow(
    'etcd has lost data',
  );
  expect(replicator.offset).toBe(offset);
});

describe('a history that differs long before its last record, which is the same', () => {
  /** Both replicas get one leader's records, but in one of them the only transaction has another hash. */
  async function twins() {
    const leader = await leaderWith(['a']);
    await leader.chain.submit('a', { wait: 'finalized' });
    for (let i = 0; i < 2; i++) await leader.chain.pause().then(leader.chain.resume);
    const { previous, records } = await page(leader, 0);
    const { catalog } = leader.node.log;
    const forked = records.map((record) => {
      const entry = catalog.decode(record);
      if (entry.event.type !== 'TxsSequenced') return record;
      return encodeEvent({ ...entry, event: { ...entry.event, chainHash: 'f'.repeat(64) } });
    });
    const [same, other] = [await replicaOf(leader), await replicaOf(leader)];
    await same.replicator.apply([{ previous, records: records.slice(0, -1) }]);
    await other.replicator.apply([{ previous, records: forked.slice(0, -1) }]);
    expect(other.replicator.fingerprint).toBe(same.replicator.fingerprint);
    return { leader, same: same.replicator, other: other.replicator, offset: same.replicator.offset };
  }

  it.each([
    ['begins where the journal ends', 0],
    ['begins with records that the journal has', 2],
  ])('is refused by a commit that %s', async (_, known) => {
    const { leader, same, other, offset } = await twins();
    const commit = await page(leader, offset - known);
    await same.apply([commit]);
    await expect(other.apply([commit])).rejects.toThrow('history differs');
    expect(other.offset).toBe(offset);
  });

  it("is refused at the cluster's head, unless the digest there is of another version", async () => {
    const { leader, same, other, offset } = await twins();
    const { log } = leader.node;
    const digest = await log.read((view) => pastDigest(view, log.catalog, offset));
    const head = { offset, mark: same.fingerprint };
    await same.compare({ head, digest });
    await expect(other.compare({ head, digest })).rejects.toThrow('history differs');
    await other.compare({ head, digest: `9${digest}` });
  });
});

it('gives another digest for a change at the end of a long record', async () => {
  const { latest } = (await leaderWith([])).node.log;
  const record = (end) => ({ offset: 1, stream: 'main', payload: Buffer.from(end.padStart(10_000)) });
  expect(digestOf(latest, record('a'))).not.toBe(digestOf(latest, record('b')));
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
