import { canonicalJson, sha256Hex, stateLeafHash, stateParentHash, toHex, toUtf8 } from '@pawl/protocol';
import { getAddress, toEventSelector, zeroAddress, zeroHash } from 'viem';
import { startAnvil } from '../../../test/support/anvil';
import { deployContract, OWNER, POSTER } from '../../../test/support/contract';
import { naiveStateTree } from '../../protocol/src/fixtures/naive-state-tree';
import { blockLogOf, hex } from './fixtures/block-log';

const STATE = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`balance/é${i}`, { amount: i }]));
const KEY = 'balance/é7';
const tree = naiveStateTree(STATE);
const log = blockLogOf('main', 13, { 5: tree.root });
const bytes = (text: string) => hex(toHex(toUtf8(text)));
const SOME_HASH = hex(sha256Hex('some'));

/** A contract that holds the log at sizes 7 and 11. */
async function withPosts() {
  const contract = await deployContract(await startAnvil());
  await contract.send('post', log.post(0, 7));
  await contract.send('post', log.post(7, 11));
  return contract;
}

test('the poster extends the log, and each size that was posted keeps its root', async () => {
  const contract = await withPosts();
  const { status, logs } = await contract.send('post', log.post(11, 13));
  expect([status, logs]).toMatchObject([
    '0x1',
    [
      {
        topics: [toEventSelector('Posted(uint64,bytes32)'), hex('d'.padStart(64, '0'))],
        data: hex(log.root(13)),
      },
    ],
  ]);
  expect(await contract.call('size')).toBe(13n);
  for (const size of [7, 11, 13]) expect(await contract.call('rootAt', [size])).toBe(hex(log.root(size)));
  expect(await contract.call('rootAt', [12])).toBe(zeroHash);
});

test('the newest post may be repeated, whatever its proof, and is logged again', async () => {
  const contract = await withPosts();
  for (const from of [7, 11]) expect((await contract.send('post', log.post(from, 11))).logs).toHaveLength(1);
  expect(await contract.call('size')).toBe(11n);
});

test('a post reverts unless it comes from the poster and extends the same history', async () => {
  const contract = await withPosts();
  const fork = blockLogOf('main', 13, { 5: tree.root, 10: tree.root });
  const [size, root, proof] = log.post(11, 13);
  const outcomes = {
    'the next post': await contract.call('post', [size, root, proof]),
    'another account': await contract.call('post', [size, root, proof], OWNER),
    'a smaller size': await contract.call('post', log.post(7, 9)),
    'an earlier post': await contract.call('post', log.post(0, 7)),
    'a fork of the same size': await contract.call('post', fork.post(11, 11)),
    'a longer fork': await contract.call('post', fork.post(11, 13)),
    'a proof from an earlier post': await contract.call('post', fork.post(7, 13)),
    'another root': await contract.call('post', [size, SOME_HASH, proof]),
    'no proof': await contract.call('post', [size, root, []]),
    'a cut proof': await contract.call('post', [size, root, proof.slice(0, -1)]),
    'too long a proof': await contract.call('post', [size, root, [...proof, SOME_HASH]]),
    'a root of zero': await contract.call('post', [size, zeroHash, proof]),
  };
  expect(outcomes).toEqual({
    'the next post': 'ok',
    'another account': 'NotPoster',
    'a smaller size': 'SmallerSize',
    'an earlier post': 'SmallerSize',
    'a fork of the same size': 'InconsistentHistory',
    'a longer fork': 'InconsistentHistory',
    'a proof from an earlier post': 'InconsistentHistory',
    'another root': 'InconsistentHistory',
    'no proof': 'InconsistentHistory',
    'a cut proof': 'InconsistentHistory',
    'too long a proof': 'InconsistentHistory',
    'a root of zero': 'EmptyPost',
  });
});

test('the first post needs a size, and takes no proof', async () => {
  const contract = await deployContract(await startAnvil());
  expect(await contract.call('post', [0, SOME_HASH, []])).toBe('EmptyPost');
  expect(await contract.call('post', log.post(3, 7))).toBe('InconsistentHistory');
});

test('a value is proved under any size that was posted, and each false proof reverts with its cause', async () => {
  const contract = await withPosts();
  const siblings = tree.prove(KEY).siblings.map(hex);
  const inLog = (block: number, logSize: number, of = log) => ({
    blockNumber: block,
    entry: hex(of.entries[block]),
    logSize,
    logHashes: of.inclusion(block, logSize).map(hex),
  });
  const good = { key: KEY, value: canonicalJson(STATE[KEY]), siblings, ...inLog(5, 11) };
  const cases: Record<string, [object, unknown]> = {
    'the newest size': [{}, 5n],
    'an earlier size': [inLog(5, 7), 5n],
    'a size that was never posted': [inLog(5, 9), 'SizeNotPosted'],
    'a size of zero': [{ logSize: 0 }, 'SizeNotPosted'],
    'a wrong value': [{ value: '{"amount":8}' }, 'ValueNotInState'],
    'another key': [{ key: 'balance/é8' }, 'ValueNotInState'],
    'cut siblings': [{ siblings: siblings.slice(0, -1) }, 'ValueNotInState'],
    'a sibling too many': [{ siblings: [...siblings, zeroHash] }, 'ValueNotInState'],
    'more siblings than a path has bits': [{ siblings: Array(257).fill(zeroHash) }, 'ValueNotInState'],
    'an entry without a root': [inLog(4, 11), 'EntryWithoutStateRoot'],
    'too long an entry': [{ entry: `${good.entry}00` }, 'EntryWithoutStateRoot'],
    'another block number': [{ blockNumber: 4 }, 'EntryNotInLog'],
    'cut log hashes': [{ logHashes: good.logHashes.slice(0, -1) }, 'EntryNotInLog'],
    'a log hash too many': [{ logHashes: [...good.logHashes, SOME_HASH] }, 'EntryNotInLog'],
    'another log': [inLog(5, 11, blockLogOf('other', 11, { 5: tree.root })), 'EntryNotInLog'],
  };
  for (const [name, [change, expected]] of Object.entries(cases)) {
    const { key, value, ...proof } = { ...good, ...change };
    expect([name, await contract.call('verifyState', [bytes(key), bytes(value), proof])]).toEqual([
      name,
      expected,
    ]);
  }
});

test('an inner node does not pass for a leaf, in the state tree or in the log', async () => {
  const anvil = await startAnvil();
  const contract = await deployContract(anvil);
  // The two children of each inner node are what the false leaf would hash, so only the prefix tells them apart.
  const [keyHash, valueHash] = [sha256Hex('key'), sha256Hex('1')];
  const roots = { 0: stateParentHash(keyHash, valueHash), 1: stateLeafHash({ keyHash, valueHash }) };
  const small = blockLogOf('main', 2, roots);
  const verify = (proof: object) =>
    contract.call('verifyState', [bytes('key'), bytes('1'), { siblings: [], ...proof }]);

  const entry = small.entries[1];
  await contract.send('post', [1, hex(stateParentHash(entry.slice(0, 64), entry.slice(64))), []]);
  expect(await verify({ blockNumber: 0, entry: hex(entry), logSize: 1, logHashes: [] })).toBe(
    'EntryNotInLog',
  );

  const honest = await deployContract(anvil);
  await honest.send('post', small.post(0, 2));
  const outcomes = [0, 1].map((blockNumber) => {
    const logHashes = small.inclusion(blockNumber, 2).map(hex);
    const proof = {
      siblings: [],
      blockNumber,
      entry: hex(small.entries[blockNumber]),
      logSize: 2,
      logHashes,
    };
    return honest.call('verifyState', [bytes('key'), bytes('1'), proof]);
  });
  expect(await Promise.all(outcomes)).toEqual(['ValueNotInState', 1n]);
});

test('a block number beyond the log is refused, though its low bits give the same path', async () => {
  const contract = await deployContract(await startAnvil());
  const full = blockLogOf('main', 8, { 7: tree.root });
  await contract.send('post', full.post(0, 8));
  const proof = {
    siblings: tree.prove(KEY).siblings.map(hex),
    entry: hex(full.entries[7]),
    logSize: 8,
    logHashes: full.inclusion(7, 8).map(hex),
  };
  const verify = (blockNumber: number) =>
    contract.call('verifyState', [bytes(KEY), bytes(canonicalJson(STATE[KEY])), { ...proof, blockNumber }]);
  expect([await verify(7), await verify(7 + 8)]).toEqual([7n, 'EntryNotInLog']);
});

test('only the owner replaces the poster, who must then continue the same history', async () => {
  const contract = await withPosts();
  expect(await contract.call('setPoster', [OWNER], POSTER)).toBe('NotOwner');
  expect(await contract.call('setPoster', [zeroAddress], OWNER)).toBe('ZeroAddress');
  await contract.send('setPoster', [OWNER], OWNER);
  expect(await contract.call('post', log.post(11, 13), POSTER)).toBe('NotPoster');
  expect(await contract.call('post', blockLogOf('other', 13).post(11, 13), OWNER)).toBe(
    'InconsistentHistory',
  );
  expect(await contract.call('post', log.post(11, 13), OWNER)).toBe('ok');
});

test('the ownership moves only once the new owner accepts it', async () => {
  const contract = await deployContract(await startAnvil());
  expect(await contract.call('transferOwnership', [POSTER], POSTER)).toBe('NotOwner');
  expect(await contract.call('acceptOwnership', [], POSTER)).toBe('NotPendingOwner');
  await contract.send('transferOwnership', [POSTER], OWNER);
  expect(await contract.call('owner')).toBe(getAddress(OWNER));
  await contract.send('acceptOwnership', [], POSTER);
  expect([await contract.call('owner'), await contract.call('pendingOwner')]).toEqual([
    getAddress(POSTER),
    zeroAddress,
  ]);
  expect(await contract.call('setPoster', [OWNER], OWNER)).toBe('NotOwner');
});
