import { randomBytes } from 'node:crypto';
import { parseConfig } from '@pawl/node';
import { systemClock } from '@pawl/runtime';
import { onTestEnd } from '../../../../test/support/cleanup';
import { startEtcd } from '../../../../test/support/etcd';
import { eventually } from '../../../../test/support/eventually';
import { startProxy } from '../../../../test/support/tcp-proxy';
import { Etcd } from '../adapters/etcd';
import { EMPTY_FINGERPRINT, encodeCommit } from '../log/commit';
import { SharedLog, SIZES } from '../log/shared-log';
import { encodeValue, Keys } from '../log/shared-state';
import { Lease } from './lease';
import { Term } from './term';

jest.setTimeout(120_000);

const { partBytes: PART_BYTES, valueBytes: VALUE_BYTES } = SIZES;
const START = { offset: 0, mark: EMPTY_FINGERPRINT, bytes: 0 };
const record = (offset: number, bytes = 100) => ({ offset, stream: 'main', payload: randomBytes(bytes) });

/** Calls time out after a second, and the lease lasts: what ends a term here is etcd's answer, not a clock. */
async function contender(...ports: number[]) {
  const etcd = ports.map((port) => `http://127.0.0.1:${port}`);
  const config = parseConfig({ cluster: { etcd, advertise: 'http://localhost', leaseSeconds: 3 } }).cluster;
  if (!config) throw new Error('no cluster');
  const shared = new SharedLog(await Etcd.open(config), config.name);
  const lease = await eventually(() =>
    Lease.take(shared.store, systemClock, 600, new AbortController().signal),
  );
  onTestEnd(() => (lease.end('the test is over'), shared.store.close()));
  const leader = { lease: lease.id, url: 'http://localhost' };
  const options = { patience: 30 };
  await shared.found(
    { identity: { format: 1, publicKey: '', origin: '' }, head: START, digest: 'first', rules: {} },
    options,
  );

  async function campaign(head = START) {
    await shared.campaign(leader, { ...(await shared.state(options)), head }, {}, options);
    const state = await shared.state(options);
    const patient = { ...config, leaseSeconds: 600 };
    return state?.leader?.lease === lease.id
      ? new Term({ shared: shared, clock: systemClock, config: patient }, lease, leader, state)
      : null;
  }
  return {
    shared,
    lease,
    campaign,
    lead: async (head = START) => (await campaign(head)) ?? Promise.reject(new Error('not elected')),
    resign: () => shared.store.revoke(lease.id, options),
    read: (after = 0) => shared.readTail(after, options),
  };
}

async function setUp() {
  const etcd = await startEtcd({ size: 1 });
  const port = etcd.members[0]?.port ?? 0;
  const proxy = await startProxy(port);
  const writes = async () =>
    JSON.parse(await etcd.ctl('get', '/pawl/pawl/state/head', '-w', 'json')).kvs[0].version - 1;
  return { etcd, port, proxy, writes, other: await contender(port) };
}

it('refuses the commit of a leader that believes in its lease and has lost it', async () => {
  const { port, other } = await setUp();
  const old = await contender(port);
  const term = await old.lead();
  await old.resign();
  await other.lead();
  await expect(term.commit([record(1)], 'next')).rejects.toMatchObject({ name: 'DeposedError' });
  expect(await other.read()).toMatchObject({ commits: [], state: { head: START } });
});

it('elects nobody while there is a leader, nor a node that lacks the last commit', async () => {
  const { port, other } = await setUp();
  const first = await contender(port);
  const term = await first.lead();
  expect(await other.campaign()).toBeNull();
  await term.commit([record(1)], 'next');
  await first.resign();
  expect(await other.campaign(START)).toBeNull();
  expect(await other.campaign(term.tail.head)).not.toBeNull();
});

it('finds out that a commit whose answer never came was stored, and stores it once', async () => {
  const { port, proxy, writes, other } = await setUp();
  const term = await (await contender(proxy.port, port)).lead();
  const records = [record(1), record(2)];
  proxy.hold('answers');
  await term.commit(records, 'next');
  expect(await writes()).toBe(1);
  expect((await other.read()).commits).toEqual([{ previous: EMPTY_FINGERPRINT, digest: 'first', records }]);
});

it('is not set back by a request that arrives after its copy and the next commit', async () => {
  const { port, proxy, writes, other } = await setUp();
  const node = await contender(proxy.port);
  await node.lead();
  const leader = { lease: node.lease.id, url: 'http://localhost' };
  const part = (from: typeof START, offset: number) => {
    return {
      from,
      to: { offset, mark: `mark ${offset}`, bytes: from.bytes + 1 },
      digests: { from: null, to: '' },
      at: 0,
      bytes: Buffer.of(0),
    };
  };
  const first = part(START, 1);
  proxy.hold('requests');
  const late = node.shared.append(leader, first, { patience: 60 });
  const direct = (await contender(port)).shared;
  for (const each of [first, part(first.to, 2)])
    expect(await direct.append(leader, each, { patience: 30 })).toBe(true);
  proxy.release();
  await late;
  expect(await writes()).toBe(2);
  expect((await other.read(2)).state?.head.offset).toBe(2);
});

it("stores a commit above etcd's limit in parts, and reads it back across pages", async () => {
  const { etcd, other } = await setUp();
  const term = await other.lead();
  const records = [record(1, 17 * PART_BYTES), record(2)];
  await term.commit(records, 'next');
  const read = (await other.read()).commits.flatMap((commit) => commit.records);
  expect(read.map(({ payload }, i) => records[i]?.payload.equals(payload))).toEqual([true, true]);
  expect(await etcd.keys('/pawl/pawl/tail/')).toHaveLength((17 * PART_BYTES) / VALUE_BYTES + 1);
});

it('reads a commit that has more records than a read spans', async () => {
  const { other } = await setUp();
  const records = Array.from({ length: 10_000 }, (_, i) => record(i + 1, 1));
  await (await other.lead()).commit(records, 'next');
  expect((await other.read()).commits.map((commit) => commit.records.length)).toEqual([10_000]);
});

it('makes etcd walk a number of keys in proportion to the tail, to read all of it', async () => {
  const { other } = await setUp();
  const { store } = other.shared;
  const [keys, COMMITS] = [new Keys('pawl'), 6000];
  const puts = Array.from({ length: COMMITS }, (_, i) => ({
    put: keys.part(i + 1, 0),
    value: encodeCommit({ previous: EMPTY_FINGERPRINT, records: [record(i + 1, 1)] }),
  }));
  const head = { put: keys.state('head'), value: encodeValue({ ...START, offset: COMMITS }) };
  for (let i = 0; i < COMMITS; i += 125)
    await store.txn({ success: [head, ...puts.slice(i, i + 125)] }, { patience: 30 });

  const calls = jest.spyOn(store, 'txn');
  for (let offset = 0; offset < COMMITS;)
    offset = (await other.read(offset)).commits.at(-1).records[0].offset;
  const walked = calls.mock.calls.map(([{ success }]) => {
    const { start, end } = success.at(-1).get;
    return puts.filter(({ put }) => put.compare(start) >= 0 && put.compare(end) < 0).length;
  });
  expect(Math.max(...walked)).toBeLessThanOrEqual(4096);
});

it('shows nobody the parts of a commit that is not whole, and the next leader clears them', async () => {
  const { etcd, port, other } = await setUp();
  const dying = await contender(port);
  const term = await dying.lead();
  const append = dying.shared.append.bind(dying.shared);
  jest.spyOn(dying.shared, 'append').mockImplementation(async (leader, part, options) => {
    if (part.at === 2 * PART_BYTES) await dying.resign();
    return append(leader, part, options);
  });
  await expect(term.commit([record(1, 2.5 * PART_BYTES)], 'next')).rejects.toMatchObject({
    name: 'DeposedError',
  });
  expect(await etcd.keys('/pawl/pawl/tail/')).toHaveLength((2 * PART_BYTES) / VALUE_BYTES);
  expect(await other.read()).toMatchObject({ commits: [], state: { head: START } });

  const records = [record(1)];
  await (await other.lead()).commit(records, 'next');
  expect(await etcd.keys('/pawl/pawl/tail/')).toHaveLength(1);
  expect((await other.read()).commits).toEqual([{ previous: EMPTY_FINGERPRINT, digest: 'first', records }]);
});

it("turns to etcd's leader, and not again once a call to it has failed", async () => {
  const etcd = await startEtcd();
  const leader = await etcd.leader();
  const toFollower = await startProxy(etcd.members.find((member) => member !== leader)?.port ?? 0);
  const toLeader = await startProxy(leader.port);
  const { shared, lease } = await contender(toFollower.port, toLeader.port);

  await shared.store.turnToLeader(lease.ended);
  toLeader.hold('requests');
  await expect(shared.state()).rejects.toThrow(`${toLeader.port}: no answer in time`);
  toLeader.release();

  await shared.store.turnToLeader(lease.ended);
  toLeader.hold('requests');
  expect(await shared.state({ patience: 10 })).toMatchObject({ head: START });
});
