// OP Stack messages between two real EVM nodes.
import { CROSS_L2_INBOX, type Claim } from '@pawl/actors';
import type { ConfigInput } from '@pawl/node';
import { keccak256 } from 'viem/utils';
import { EMITTER_CODE, startAnvil, type Anvil } from './support/anvil';
import { startAppNode } from './support/app-node';
import { eventually } from './support/eventually';
import { executingLog, word } from './support/fake-evm';
import { headsReach, monitorOf } from './support/following';
import { startTestNode } from './support/node';

/** It takes `validateMessage(Identifier, bytes32)` and emits `ExecutingMessage`. */
const INBOX_CODE =
  '0x60a0600460003760a4357f5c37832d2e8d10e346e55ad62071a6a2f9fa5130614ef2ec6617555c6f467ba760a06000a200';
const EMITTER = `0x${'e1'.repeat(20)}`;
const PAYLOAD = `${word(0xdead)}c0ffee` as `0x${string}`;
const GENESIS = 1_700_000_000;
const WEEK = 604_800;

/** Block n is `10 n` seconds after genesis, unless a test says otherwise. */
async function startChain(chainId: number) {
  const anvil = await startAnvil({ chainId });
  await anvil.rpc('anvil_setCode', CROSS_L2_INBOX, INBOX_CODE);
  await anvil.rpc('anvil_setCode', EMITTER, EMITTER_CODE);
  await anvil.rpc('anvil_setBlockTimestampInterval', 10);
  return {
    ...anvil,
    emit: () => anvil.send(EMITTER, PAYLOAD),
    execute: (claim: Claim) =>
      anvil.send(
        CROSS_L2_INBOX,
        `0xab4d6f75${executingLog(claim).data.slice(2)}${claim.payloadHash.slice(2)}`,
      ),
    claim: (block: number, logIndex = 0): Claim => ({
      origin: EMITTER,
      block,
      logIndex,
      timestamp: GENESIS + 10 * block,
      chainId,
      payloadHash: keccak256(PAYLOAD),
    }),
  };
}

const follow = ({ url, chainId }: Anvil, startBlock = 0) => ({ rpc: url, chainId, startBlock, pollMs: 20 });

async function twoChains() {
  const [a, b] = await Promise.all([startChain(901), startChain(902)]);
  const config: ConfigInput = { follow: { a: follow(a), b: follow(b) } };
  const started = await startTestNode({ config });
  return { a, b, config, ...started, onA: started.node.chain('a'), onB: started.node.chain('b') };
}

test('a valid message holds each cross head until its source is as safe', async () => {
  const { a, b, onA, onB } = await twoChains();
  await b.mine();
  await b.execute(a.claim(1));
  await b.mine(6);
  await headsReach(onB, [7, 5, 3], [1, 1, 1]);
  expect((await onB.heads()).blocked).toEqual({
    level: 'unsafe',
    block: 2,
    source: { chain: 'a', block: 1, logIndex: 0 },
    reason: 'future: block 1 of "a" has not been seen yet',
  });

  await a.emit();
  await a.mine();
  await headsReach(onB, [7, 5, 3], [7, 1, 1]);
  expect((await onB.heads()).blocked).toMatchObject({ level: 'safe', block: 2 });
  await a.mine(2);
  await headsReach(onB, [7, 5, 3], [7, 5, 1]);
  await a.mine(2);
  await headsReach(onB, [7, 5, 3]);
  await headsReach(onA, [5, 3, 1]);
  expect((await onB.heads()).blocked).toBeNull();
});

test('a message with any one field wrong holds its chain until a reorg takes it away', async () => {
  const { a, b, onA, onB } = await twoChains();
  await a.emit();
  await a.mine(2);
  await b.mine(2);
  await headsReach(onA, [2, 0, 0]);
  const lies: [Partial<Claim>, RegExp][] = [
    [{ origin: CROSS_L2_INBOX }, /^invalid: .* origin is 0xe1/],
    [{ block: 2 }, /^invalid: block 2 of "a" has the timestamp/],
    [{ block: 3 }, /^conflict:/],
    [{ block: 2 ** 64 + 2 ** 12 }, /^conflict:/],
    [{ logIndex: 1 }, /^invalid: .* has no log 1/],
    [{ logIndex: 2 ** 32 }, /^invalid: .* has no log 4294967296/],
    [{ logIndex: 2 ** 200 }, /^invalid: .* has no log/],
    [{ timestamp: GENESIS + 11 }, /^invalid: .* has the timestamp/],
    [{ timestamp: GENESIS + WEEK }, /^invalid: .* later than itself/],
    [{ chainId: 902 }, /^invalid: block 1 of "b" has no log 0/],
    [{ chainId: 903 }, /^unknown_chain: chain 903/],
    [{ payloadHash: word(1) }, /^invalid: .* payload hash/],
  ];
  for (const [lie, reason] of lies) {
    await b.execute({ ...a.claim(1), ...lie });
    await b.mine();
    await eventually(async () => expect((await onB.heads()).blocked?.reason).toMatch(reason));
    await headsReach(onB, [3, 1, 0], [2, 1, 0]);
    await b.reorg(1);
    await headsReach(onB, [3, 1, 0]);
    await b.rollback(1);
  }
  await b.execute(a.claim(1));
  await b.mine(2);
  await headsReach(onB, [4, 2, 0]);
});

test('a message is good for a week, and expired a second later', async () => {
  const { a, b, onB } = await twoChains();
  await a.emit();
  await a.mine();
  await b.rpc('anvil_removeBlockTimestampInterval');
  for (const age of [WEEK, WEEK + 1]) {
    await b.execute(a.claim(1));
    await b.rpc('evm_mine', a.claim(1).timestamp + age);
  }
  await eventually(async () => expect((await onB.heads()).blocked?.reason).toMatch(/^expired/));
  await headsReach(onB, [2, 0, 0], [1, 0, 0]);
});

test('two blocks that execute each other advance together', async () => {
  const { a, b, onA, onB } = await twoChains();
  await a.emit();
  await a.execute(b.claim(1));
  await a.mine(5);
  await headsReach(onA, [5, 3, 1], [0, 0, 0]);
  await b.emit();
  await b.execute(a.claim(1));
  await b.mine();
  await headsReach(onA, [5, 3, 1], [5, 0, 0]);
  await headsReach(onB, [1, 0, 0]);
  await b.mine(4);
  for (const chain of [onA, onB]) await headsReach(chain, [5, 3, 1]);
});

test('with the executing logs first, the same two blocks are a cycle', async () => {
  const { a, b, onA, onB } = await twoChains();
  for (const [own, other] of [
    [a, b],
    [b, a],
  ] as const) {
    await own.execute(other.claim(1, 1));
    await own.emit();
    await own.mine();
  }
  for (const chain of [onA, onB]) {
    await eventually(async () => expect((await chain.heads()).blocked?.reason).toMatch(/^cycle/));
    await headsReach(chain, [1, 0, 0], [0, 0, 0]);
  }
});

test('a source that is reorganised away takes its dependents along in one commit', async () => {
  const { a, b, node, onA, onB } = await twoChains();
  await Promise.all([a.mine(2), b.mine(1)]);
  await b.emit();
  await b.mine();
  await a.execute(b.claim(2));
  await a.emit();
  await a.mine();
  await headsReach(onA, [3, 1, 0]);
  await headsReach(onB, [2, 0, 0]);

  const seen: unknown[] = [];
  node.log.subscribe(({ event }) => {
    if (event.type === 'ChainRewound')
      seen.push(node.status().chains.map(({ heads }) => heads.crossUnsafe?.number));
  });
  await b.reorg(1);
  await eventually(async () => expect((await onA.heads()).blocked?.reason).toMatch(/^invalid/));
  expect(seen).toEqual([[0, 2, 1]]);
  await headsReach(onA, [3, 1, 0], [2, 1, 0]);
  await headsReach(onB, [2, 0, 0]);
  expect((await onB.logs()).logs).toEqual([]);
});

test('a lower tip is a reorg only once a hash differs', async () => {
  const { a, node, onA } = await twoChains();
  await a.mine(3);
  await headsReach(onA, [3, 1, 0]);
  await a.rollback(2);
  await headsReach(onA, [3, 0, 0]);
  await a.emit();
  await a.mine();
  await headsReach(onA, [2, 0, 0]);
  const { hash } = await a.rpc<{ hash: string }>('eth_getBlockByNumber', 'latest', false);
  expect((await onA.heads()).crossUnsafe).toEqual({ number: 2, hash });
  expect(monitorOf(node, 'a')?.error).toBeNull();
});

test('a changed finalized block halts that chain alone, and moves no head', async () => {
  const { a, b, node, chain, onA, onB } = await twoChains();
  await a.emit();
  await a.mine(6);
  await headsReach(onA, [6, 4, 2]);
  const before = await onA.heads();
  await a.reorg(6);
  await eventually(() =>
    expect(monitorOf(node, 'a')).toMatchObject({
      state: 'halted',
      error: expect.stringMatching(/is finalized as 0x/),
    }),
  );
  expect((await onA.heads()).crossFinalized).toEqual(before.crossFinalized);
  await b.mine();
  await headsReach(onB, [1, 0, 0]);
  expect(await chain.submit('still sequencing')).toMatchObject({ index: 0 });
});

test('heads last through a crash, and a reorg while the node was down is found', async () => {
  const { a, b, config, data, crash, onA, onB } = await twoChains();
  await a.mine(5);
  await a.emit();
  await a.mine();
  await b.mine(6);
  await b.execute(a.claim(6));
  await b.mine();
  await headsReach(onA, [6, 4, 2]);
  await headsReach(onB, [7, 5, 3]);
  const before = [await onA.heads(), await onB.heads()];
  await crash();
  await a.reorg(1);

  const { node } = await startTestNode({ config, data });
  expect([await node.chain('a').heads(), await node.chain('b').heads()]).toEqual(before);
  await headsReach(node.chain('b'), [7, 5, 3], [6, 5, 3]);
});

test('a source from before the anchor is fetched once, journaled, and counts as finalized', async () => {
  const [a, b] = await Promise.all([startChain(901), startChain(902)]);
  await a.emit();
  await a.mine(3);
  await b.execute(a.claim(1));
  await b.mine(5);
  const config = { follow: { a: follow(a, 3), b: follow(b) } };
  const { node } = await startTestNode({ config });
  await headsReach(node.chain('b'), [5, 3, 1]);
  await headsReach(node.chain('a'), [3, 3, 3]);
  const types = await node.log.read(async (view) => {
    const found = [];
    for await (const record of view.scanStream('a', 0))
      found.push(node.log.catalog.decode(record).event.type);
    return found;
  });
  expect(types).toEqual(['ChainAnchored', 'SourceFetched']);
});

test('an app consumes an EVM log once it is cross-finalized, from either side of the anchor', async () => {
  const a = await startChain(901);
  await a.emit();
  await a.mine(2);
  await a.emit();
  await a.mine();
  const { node, chain } = await startAppNode(
    { name: 'relay', version: '1', execute: (tx, ctx) => ctx.consume(tx.json() as never) },
    { block: { timeMs: 0 }, config: { follow: { a: follow(a, 2) } } },
  );
  let nonce = 0;
  const consume = async (block: number, logIndex = 0) =>
    (
      await chain.submit(JSON.stringify({ chain: 'a', block, logIndex }) + ' '.repeat(nonce++), {
        wait: 'safe',
      })
    ).receipt;
  const log = { origin: EMITTER, topics: [word(0xdead)], data: '0xc0ffee' };

  await headsReach(node.chain('a'), [3, 2, 2]);
  expect((await node.chain('a').logs()).logs).toEqual([{ block: 3, logIndex: 0, ...log }]);
  expect(await consume(3)).toMatchObject({ code: 'not_yet' });
  await a.mine(4);
  await headsReach(node.chain('a'), [7, 5, 3]);
  expect(await consume(3)).toMatchObject({ output: log, consumed: [{ chain: 'a', block: 3, logIndex: 0 }] });
  expect(await consume(3, 1)).toMatchObject({ code: 'no_such_log' });
  expect(await consume(1)).toMatchObject({ output: log });
});
