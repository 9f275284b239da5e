import { setTimeout as sleep } from 'node:timers/promises';
import { ANVIL_ACCOUNTS, startAnvil } from '../../../../test/support/anvil';
import { deployContract, OWNER } from '../../../../test/support/contract';
import { eventually } from '../../../../test/support/eventually';
import { TEST_SIGNER } from '../../../../test/support/node';
import { sparePort } from '../../../../test/support/ports';
import { policyFile, startNetwork, startWitnessed } from '../../../../test/support/witnessing';
import { refuseSeenFork } from '../fork-check';
import { ACCOUNT, setKey, startOnAnvil } from './fixtures/on-anvil';
import { startSettling } from './fixtures/settling';

const SOME_HASH = `0x${'1'.repeat(64)}`;
const gwei = (amount: number) => `0x${(BigInt(amount) * 10n ** 9n).toString(16)}`;

/** A node that settles in a new contract. The post of block 0, with nonce 0, is final. */
async function startWithContract() {
  const anvil = await startAnvil();
  const contract = await deployContract(anvil);
  const started = await startOnAnvil({ contract: contract.address }, anvil);
  await started.inFlight(0);
  await anvil.mine(5);
  await eventually(() => expect(started.status()?.state).toBe('evm.idle'));
  return { ...started, contract };
}

/** The size and the root of a node's block log, as the contract would give them. */
async function headOf({ chain }) {
  const [, size, root] = (await chain.blockLogCheckpoint()).split('\n');
  return [BigInt(size), `0x${Buffer.from(root, 'base64').toString('hex')}`];
}

async function heldBy(contract) {
  const size = await contract.call('size');
  return [size, await contract.call('rootAt', [size])];
}

test('each post extends the block log in the contract, and the heads follow the tags', async () => {
  const started = await startWithContract();
  const { anvil, contract, seal, inFlight, polled, heads, reaches, status, nonce } = started;
  await seal();
  expect((await inFlight(1)).to).toBe(contract.address);
  await seal(5);
  await eventually(async () =>
    expect([(await headOf(started))[0], started.chain.progress().batched]).toEqual([7n, 6]),
  );
  await anvil.mine();
  await inFlight(2);
  for (const expected of [
    [0, 0],
    [1, 0],
    [6, 0],
    [6, 1],
  ]) {
    await anvil.mine();
    await polled();
    expect(heads()).toEqual(expected);
  }
  await anvil.mine();
  await reaches(6, 6);
  expect(await heldBy(contract)).toEqual(await headOf(started));
  await eventually(() => expect(status()).toMatchObject({ state: 'evm.idle', error: null, restarts: 0 }));
  expect(await nonce()).toBe(3);
});

test('a post that a crash left in flight is sent again as it was, and the next one extends it', async () => {
  const { anvil, contract, seal, inFlight, crash, data, settlement, nonce } = await startWithContract();
  await seal();
  const { hash } = await inFlight(1);
  await crash();
  await anvil.rpc('anvil_dropTransaction', hash);
  const second = await startSettling(settlement, { data });
  await second.seal();
  expect(await inFlight(1)).toMatchObject({ hash });
  await anvil.mine();
  await inFlight(2);
  await anvil.mine(5);
  await second.reaches(2, 2);
  expect([await heldBy(contract), await nonce()]).toEqual([await headOf(second), 3]);
});

test('a reorganisation takes the contract and safe back, and the lost posts are mined again', async () => {
  const { anvil, contract, seal, inFlight, reaches, nonce } = await startWithContract();
  const hashes = [];
  for (const each of [1, 2, 3]) {
    await seal();
    hashes[each] = (await inFlight(each)).hash;
    await anvil.mine();
  }
  await anvil.mine();
  await reaches(2, 0);
  await anvil.reorg(3);
  await reaches(1, 0);
  expect(await contract.call('size')).toBe(2n);
  for (const each of [2, 3]) {
    expect((await inFlight(each)).hash).toBe(hashes[each]);
    await anvil.mine();
  }
  await anvil.mine(4);
  await reaches(3, 3);
  expect([await contract.call('size'), await nonce()]).toEqual([4n, 4]);
});

test('a stuck post is priced again with the same call, and with no less gas', async () => {
  const { anvil, proxy, seal, inFlight, reaches, nonce } = await startWithContract();
  await seal();
  const { input, gas, hash } = await inFlight(1);
  // A node that estimates on top of its pool sees a repeated post, which is cheap.
  proxy.answer = ({ method }, forward) => (method === 'eth_estimateGas' ? { result: '0x7000' } : forward());
  await anvil.rpc('anvil_setNextBlockBaseFeePerGas', gwei(300));
  await anvil.mine();
  await eventually(async () => expect((await inFlight(1)).hash).not.toBe(hash));
  expect(await inFlight(1)).toMatchObject({ input, gas });
  await anvil.mine(5);
  await reaches(1, 1);
  expect(await nonce()).toBe(2);
});

test('a stuck post still spends its nonce once the poster is replaced, settles nothing, and is the last', async () => {
  const { anvil, contract, seal, inFlight, troubled, polled, pool, skip, heads, reaches } =
    await startWithContract();
  await seal();
  const { hash } = await inFlight(1);
  await anvil.rpc('anvil_setNextBlockBaseFeePerGas', gwei(300));
  await contract.send('setPoster', [OWNER], OWNER);
  await eventually(async () => expect((await inFlight(1)).hash).not.toBe(hash));
  await anvil.mine(6);
  skip(60_000);
  await troubled(`takes posts from ${OWNER}, and this node's account is ${ACCOUNT.address}`);
  await polled();
  expect([heads(), await pool()]).toEqual([[0, 0], []]);

  await contract.send('setPoster', [ACCOUNT.address], OWNER);
  await inFlight(2);
  await anvil.mine(5);
  await reaches(1, 1);
});

test('a post to an address that has lost its code succeeds, and settles nothing', async () => {
  const { anvil, contract, seal, inFlight, troubled, polled, heads } = await startWithContract();
  await seal();
  const { hash } = await inFlight(1);
  await anvil.rpc('anvil_setCode', contract.address, '0x');
  await anvil.mine(6);
  expect(await anvil.rpc('eth_getTransactionReceipt', hash)).toMatchObject({ status: '0x1' });
  await troubled(`there is no settlement contract at ${contract.address} on chain 901`);
  await polled();
  expect(heads()).toEqual([0, 0]);
});

test('posts that are mined and not taken come further and further apart', async () => {
  const { anvil, proxy, seal, inFlight, troubled, pool, skip, heads, reaches } = await startWithContract();
  proxy.answer = async ({ method }, forward) => {
    const answer = await forward();
    if (method !== 'eth_getTransactionReceipt' || !answer.result) return answer;
    const { logs, ...receipt } = answer.result as { logs: object[] };
    return { result: { ...receipt, logs: logs.map((log) => ({ ...log, address: OWNER })) } };
  };
  await seal();
  for (const nonce of [1, 2]) {
    await inFlight(nonce);
    await anvil.mine(5);
    skip(10_000);
  }
  await inFlight(3);
  await anvil.mine(5);
  await troubled('did not take it. The next follows 32 s after it');
  expect([heads(), await pool()]).toEqual([[0, 0], []]);

  proxy.answer = null;
  skip(32_000);
  await inFlight(4);
  await anvil.mine(5);
  await reaches(1, 1);
});

test.each([
  [
    'has no code',
    (anvil, { address }) => anvil.rpc('anvil_setCode', address, '0x'),
    'there is no settlement contract at',
  ],
  [
    'is another contract',
    (anvil, { address }) => anvil.rpc('anvil_setCode', address, '0x60006000fd'),
    'there is no settlement contract at',
  ],
  ['has another poster', (_, { send }) => send('setPoster', [OWNER], OWNER), `takes posts from ${OWNER}`],
  ['holds another history', (_, { send }) => send('post', [1, SOME_HASH, []]), 'holds another history'],
  [
    'holds more blocks',
    (_, { send }) => send('post', [9, SOME_HASH, []]),
    'holds 9 blocks, and this chain has only 2',
  ],
])('a contract that %s shows in status, and costs no fee', async (_, spoil, trouble) => {
  const anvil = await startAnvil();
  const contract = await deployContract(anvil);
  await spoil(anvil, contract);
  const { seal, troubled, polled, calls, heads } = await startOnAnvil({ contract: contract.address }, anvil);
  await seal();
  await troubled(trouble);
  await anvil.mine(6);
  await polled();
  expect([heads(), calls('eth_sendRawTransaction')]).toEqual([[0, 0], []]);
});

test('an idle chain posts once to each contract that it is given, and a post in flight keeps its target', async () => {
  const anvil = await startAnvil();
  const contracts = [await deployContract(anvil), await deployContract(anvil)];
  const { seal, inFlight, nonce, data, settlement, ...first } = await startOnAnvil({}, anvil);
  await seal();
  const { hash } = await inFlight(0);
  await first.crash();
  await anvil.rpc('anvil_dropTransaction', hash);

  for (const [i, contract] of contracts.entries()) {
    const next = await startSettling({ ...settlement, contract: contract.address }, { data });
    if (i === 0) {
      expect(await inFlight(0)).toMatchObject({ hash, to: ACCOUNT.address });
      await anvil.mine();
    }
    expect((await inFlight(i + 1)).to).toBe(contract.address);
    await anvil.mine(5);
    await eventually(() => expect(next.status()?.state).toBe('evm.idle'));
    expect([next.heads(), await heldBy(contract), await nonce()]).toEqual([
      [1, 1],
      await headOf(next),
      i + 2,
    ]);
    await next.crash();
  }
});

test('a new poster goes on from what the last one posted, even before that is final', async () => {
  const { anvil, contract, seal, inFlight, crash, data, settlement } = await startWithContract();
  await seal();
  await inFlight(1);
  await anvil.mine();
  await crash();
  await contract.send('setPoster', [OWNER], OWNER);
  setKey(ANVIL_ACCOUNTS[1].key);
  const second = await startSettling(settlement, { data });
  await eventually(async () => {
    await anvil.mine();
    expect(second.heads()).toEqual([1, 1]);
  });
  expect(await heldBy(contract)).toEqual(await headOf(second));
});

test('with witnesses, only blocks that have their quorum are posted, and no older directory may go on', async () => {
  const [anvil, { callWitness, down, standIns }] = await Promise.all([startAnvil(), startNetwork(1)]);
  const contract = await deployContract(anvil);
  setKey(ACCOUNT.key);
  const evm = { kind: 'evm', rpc: anvil.url, keyEnv: 'SETTLE_KEY', contract: contract.address };
  const settlement = { ...evm, intervalMs: 0, pollMs: 5, confirmations: 0 };
  const { chain, node } = await startWitnessed(policyFile(1, [1]), { callWitness }, { settlement });
  const mineAndRead = () => anvil.mine().then(() => contract.call('size'));
  await chain.submit('a');
  await eventually(async () => expect(await mineAndRead()).toBe(2n));
  down(1);
  await chain.submit('b', { wait: 'sealed' });
  for (let i = 0; i < 20; i++) expect(await sleep(15).then(mineAndRead)).toBe(2n);
  standIns.clear();
  await eventually(async () => expect(await mineAndRead()).toBe(3n));

  const check = (held) => refuseSeenFork(held, { signer: TEST_SIGNER, callWitness, mayBeOld: true });
  await check(node);
  const older = await startSettling(settlement);
  await expect(check(older.node)).rejects.toThrow(
    `the contract ${contract.address} holds 3 blocks, and this directory holds only 1`,
  );
  await older.seal(2);
  await eventually(() => expect(check(older.node)).rejects.toThrow('holds another history'));
  const unreachable = await startSettling({ ...settlement, rpc: `http://127.0.0.1:${await sparePort()}` });
  await expect(check(unreachable.node)).rejects.toThrow('could not be asked');
});
