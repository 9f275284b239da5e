// A slip in one member's config must not finalize anything, since finality cannot be taken back.
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { guardedCluster, PATIENCE_MS } from './support/cluster';
import { eventually } from './support/eventually';
import { answerFrom } from './support/evm-wire';
import { chainWith } from './support/rpc-follower';
import { startRpcProxy } from './support/rpc-proxy';

jest.setTimeout(240_000);

const env = { SETTLE_KEY: ANVIL_ACCOUNTS[0].key };
const AT_ONCE = { kind: 'local', finalizeAfterMs: 0 };
const soon = (attempt) => eventually(attempt, PATIENCE_MS);
const settling = (settlement) => ({ chains: { main: { settlement, block: { timeMs: 0 } } } });
const settlerOf = async (node) => (await node.status()).actors.find(({ actor }) => actor === 'settler');
const newCluster = () => guardedCluster({ cluster: { leaseSeconds: 15 } });

/** Seals two blocks, one after the other. By the second, a settler with no delay has finalized the first. */
async function expectNoFinality(node, name) {
  const chain = node.client();
  for (const body of [`${name} 1`, `${name} 2`]) await chain.submit(body).then(() => chain.admin.flush());
  expect((await chain.heads()).localFinalized.number).toBe(0);
}

it('holds finality when local settlement takes over from an EVM chain, through restarts, until confirmed', async () => {
  const [cluster, l1] = await Promise.all([newCluster(), startAnvil()]);
  const evm = await cluster.add(settling({ kind: 'evm', rpc: l1.url, keyEnv: 'SETTLE_KEY' }));
  const [first, second] = [await cluster.add(settling(AT_ONCE)), await cluster.add(settling(AT_ONCE))];
  await evm.start({ env });
  await first.start();
  await evm.stop('SIGTERM');

  await cluster.leader();
  await expectNoFinality(first, 'first');
  const cause = expect.stringMatching(
    /finality is held.*EVM chain.*\{"confirm":"local"\} to \/v1\/admin\/chains\/main\/settle/,
  );
  expect(await settlerOf(first)).toMatchObject({ state: 'held', error: cause });
  await soon(async () => expect(await first.trouble()).toEqual(cause));
  await first.get('/readyz');

  // This one has never seen a leader that settled on the EVM chain.
  await first.stop('SIGTERM');
  await second.start();
  await expectNoFinality(second, 'second');
  await expect(second.client().admin.settle({ confirm: 'evm' })).rejects.toMatchObject({ code: 'conflict' });

  await first.start();
  await first.client().admin.settle({ confirm: 'local' });
  expect(await second.client().submit('a', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
  for (const node of [first, second]) await soon(async () => expect(await node.trouble()).toBeNull());
  await second.stop('SIGTERM');
  expect(await cluster.client().submit('b', { wait: 'finalized' })).toMatchObject({ status: 'finalized' });
});

it('holds finality after manual settlement, and needs no confirmation once the config is corrected', async () => {
  const cluster = await newCluster();
  const manual = await (await cluster.add(settling({ kind: 'manual' }))).start();
  await manual.stop('SIGTERM');
  const slip = await (await cluster.add(settling(AT_ONCE))).start();
  await expectNoFinality(slip, 'slip');

  await slip.stop('SIGTERM');
  slip.config = { ...slip.config, ...settling({ kind: 'manual' }) };
  await slip.start();
  await slip.client().admin.settle({ finalized: 2 });
  expect(await slip.trouble()).toBeNull();
});

it("keeps the cluster's longer delay until a shorter one is confirmed", async () => {
  const cluster = await newCluster();
  const patient = await (await cluster.add(settling({ finalizeAfterMs: 3_600_000 }))).start();
  await patient.stop('SIGTERM');
  const hasty = await (await cluster.add(settling(AT_ONCE))).start();
  await expectNoFinality(hasty, 'hasty');
  const chain = hasty.client();
  await soon(async () => expect((await chain.heads()).localSafe.number).toBe(2));
  expect((await settlerOf(hasty)).error).toMatch(/finality is delayed.*after 3600000 ms/);

  await chain.admin.settle({ confirm: 'local' });
  await soon(async () => expect((await chain.heads()).localFinalized.number).toBe(2));
});

it("holds a followed chain's finality until fewer confirmations are confirmed", async () => {
  const evm = chainWith([], [], [], [], []);
  const [cluster, rpc] = [await newCluster(), await startRpcProxy((request) => answerFrom(evm, request))];
  const following = (confirmations) => ({
    follow: { l2: { rpc: rpc.url, chainId: evm.id, startBlock: 0, pollMs: 20, confirmations } },
  });
  const expectHeads = (node, unsafe, finalized) =>
    soon(async () =>
      expect(await node.client('l2').heads()).toMatchObject({
        localUnsafe: { number: unsafe },
        localFinalized: { number: finalized },
      }),
    );
  const careful = await (await cluster.add(following(4))).start();
  await expectHeads(careful, 5, 1);
  await careful.stop('SIGTERM');

  const hasty = await (await cluster.add(following(0))).start();
  for (const tip of [6, 7]) {
    evm.mine([]);
    await expectHeads(hasty, tip, 1);
  }
  const monitor = (await hasty.status()).actors.find(({ actor }) => actor === 'chain-monitor');
  expect(monitor.error).toMatch(/finality is held.*confirmations 0.*after 4/);

  await hasty.client('l2').admin.settle({ confirm: 'evm' });
  await expectHeads(hasty, 7, 7);
});
