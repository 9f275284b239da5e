// What real EVM chains do and Ethereum does not, played to a node over JSON-RPC.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keccak256 } from 'viem/utils';
import { scratchDirectory } from './support/cleanup';
import { answerFrom } from './support/evm-wire';
import { bloomOf, executingLog, word } from './support/fake-evm';
import { headsReach, monitorOf } from './support/following';
import { runPawl } from './support/process';
import {
  atFirst,
  chainWith,
  follow,
  isTag,
  logOf,
  ORIGIN,
  rewriting,
  TWINS,
  TWO_LOGS,
} from './support/rpc-follower';

describe('the head reaches the tip, with every log under its index', () => {
  const fromZero = (logs) => logs.map((log) => ({ ...log, logIndex: '0x0' }));
  const renumbered = (receipts) => receipts.map((each) => ({ ...each, logs: fromZero(each.logs) }));
  const withBloom = (logsBloom) => ({ eth_getBlockByNumber: (block) => ({ ...block, logsBloom }) });
  const EXTRA_BITS = withBloom(bloomOf([...TWO_LOGS, logOf(9)]));

  test.each([
    ['the receipts number two logs 0 and 0', { eth_getBlockReceipts: renumbered }],
    ['eth_getLogs does so too', { eth_getBlockReceipts: renumbered, eth_getLogs: fromZero }],
    ['the last receipt always comes twice', { eth_getBlockReceipts: (all) => [...all, ...all.slice(-1)] }],
    ['the last receipt is always missing', { eth_getBlockReceipts: (all) => all.slice(0, -1) }],
    ['bloom filters have extra bits, also without transactions', EXTRA_BITS],
    ['they do so on a node without receipts', { ...EXTRA_BITS, eth_getBlockReceipts: null }],
    ['bloom filters have every bit set', withBloom(`0x${'ff'.repeat(256)}`)],
    ['bloom filters are empty', withBloom(bloomOf([]))],
    [
      'a block does not list its last transaction',
      { eth_getBlockByNumber: (block) => ({ ...block, transactions: block.transactions.slice(0, -1) }) },
    ],
    [
      'only eth_getLogs has the logs, which belong to no listed transaction',
      {
        eth_getBlockByNumber: (block) => ({ ...block, transactions: [] }),
        eth_getBlockReceipts: () => [],
        eth_getTransactionReceipt: () => null,
      },
    ],
    [
      "each receipt has its block's filter",
      { eth_getBlockReceipts: (all) => all.map((each) => ({ ...each, logsBloom: bloomOf(TWO_LOGS) })) },
    ],
  ])('when %s', async (_, changes) => {
    await (await follow(chainWith(TWO_LOGS, [], TWO_LOGS), rewriting(changes))).hasEveryLog();
  });

  const nameless = (logs) => logs.map((log) => ({ ...log, transactionHash: undefined }));
  test.each([
    [
      'answers have no more fields than the logs need',
      {
        eth_getBlockByNumber: (block) => ({ ...block, transactions: undefined, logsBloom: undefined }),
        eth_getBlockReceipts: (all) => all.map(({ logs }) => ({ logs: nameless(logs) })),
        eth_getLogs: null,
      },
    ],
    [
      'receipts name no transaction, and the first answer lacks one',
      { eth_getBlockReceipts: atFirst((all) => [{ logs: nameless(all[0].logs) }]) },
    ],
    [
      'a header lists whole transactions',
      {
        eth_getBlockByNumber: (block) => ({
          ...block,
          transactions: block.transactions.map((hash) => ({ hash })),
        }),
      },
    ],
    [
      'the last transaction has no logs, on a node with neither block receipts nor an index of transactions',
      {
        eth_getBlockByNumber: (block) => ({ ...block, transactions: [...block.transactions, word(9)] }),
        eth_getBlockReceipts: null,
        eth_getTransactionReceipt: () => null,
      },
    ],
  ])('when %s', async (_, changes) => {
    await (await follow(chainWith(TWINS, [], TWO_LOGS), rewriting(changes))).hasEveryLog();
  });

  test('when a block is 509 s older than its parent, and messages to and from it stay valid', async () => {
    const evm = chainWith([], [logOf(1)]);
    const old = evm.mine([logOf(2)], evm.tip.timestamp - 509);
    const claim = { origin: ORIGIN, block: 3, logIndex: 0, timestamp: old.timestamp, chainId: 901 };
    evm.mine([executingLog({ ...claim, payloadHash: keccak256(word(2)) })]);
    const { chain, hasEveryLog } = await follow(evm);
    await hasEveryLog();
    await headsReach(chain, [4, 0, 0]);
  });

  const IOTEX = ({ params: [at] }, forward) =>
    isTag(at) ? { error: { code: -32603, message: `strconv.ParseUint: parsing "${at}"` } } : forward();

  test('when the tags do not exist, and status names the setting for that', async () => {
    const { troubled, hasEveryLog } = await follow(chainWith(TWO_LOGS, [], []), IOTEX);
    await hasEveryLog();
    await troubled(/the finalized tag cannot be read: .*ParseUint.* set confirmations/);
  });

  test('with confirmations, which finalize by depth and also choose the anchor', async () => {
    const evm = chainWith([], [], [], [], TWO_LOGS);
    const { node, chain, hasEveryLog } = await follow(evm, IOTEX, { confirmations: 3, startBlock: null });
    await headsReach(chain, [5, 2, 2]);
    evm.rewindTo(3);
    evm.mine([logOf(3)], undefined, 3);
    await headsReach(chain, [7, 3, 3]);
    await hasEveryLog();
    expect(monitorOf(node, 'l2').error).toBeNull();
  });
});

describe('null rounds', () => {
  /** Blocks 1, 2, 4, 5 and 9. */
  function withNullRounds() {
    const evm = chainWith([], [logOf(2)]);
    for (const nullRounds of [1, 0, 3]) evm.mine(TWO_LOGS, undefined, nullRounds);
    return evm;
  }

  test.each([
    ['an error', (answer) => answer],
    ['an error in other words', () => ({ error: { code: -32000, message: 'no tipset' } })],
    ['null', () => ({ result: null })],
    ['the block before', (_, evm) => answerFrom(evm, { method: 'eth_getBlockByNumber', params: ['0x2'] })],
  ])('are passed, come and go in reorgs, and replay, where the node answers %s', async (_, instead) => {
    const evm = withNullRounds();
    evm.tags = { safe: 4, finalized: 2 };
    const { node, chain, data, hasEveryLog, checkBlock } = await follow(evm, async (_, forward) => {
      const answer = await forward();
      return answer.error?.code === 12 ? instead(answer, evm) : answer;
    });
    await hasEveryLog();
    await headsReach(chain, [9, 4, 2]);
    expect(await checkBlock({ number: 3, hash: evm.blocks[2].hash })).toBe('invalid');

    // Height 7 gets a block, and the old tip's height has none.
    evm.rewindTo(5);
    for (const nullRounds of [1, 3, 0]) evm.mine([logOf(7)], undefined, nullRounds);
    await hasEveryLog();
    evm.rewindTo(2);
    for (const nullRounds of [0, 10]) evm.mine([logOf(3)], undefined, nullRounds);
    await hasEveryLog();
    await headsReach(chain, [14, 2, 2]);
    await node.close();
    expect(await runPawl(['replay', '--data', data])).toMatchObject({ code: 0 });
  });

  test('a block that the node once calls a null round is not skipped', async () => {
    let lies = 1;
    const answer = ({ params: [at] }, forward) =>
      at === '0x4' && lies-- > 0 ? { error: { code: 12, message: 'a null round' } } : forward();
    await (await follow(withNullRounds(), answer, { startBlock: 2 })).hasEveryLog();
  });

  test('a run of them that is longer than a poll is passed', async () => {
    const evm = chainWith([]);
    evm.mine(TWO_LOGS, undefined, 600);
    await (await follow(evm)).hasEveryLog();
  });

  test('a cross head stops at the block before them, and a message that points to one is invalid', async () => {
    const evm = withNullRounds();
    const claim = { origin: ORIGIN, block: 3, logIndex: 0, timestamp: evm.blocks[2].timestamp, chainId: 901 };
    evm.mine([executingLog({ ...claim, payloadHash: keccak256(word(2)) })], undefined, 2);
    const { chain } = await follow(evm);
    await headsReach(chain, [12, 0, 0], [9, 0, 0]);
    expect(await chain.heads()).toMatchObject({
      crossUnsafe: { hash: evm.blocks[9].hash },
      blocked: { block: 12, reason: 'invalid: "l2" has no block at height 3' },
    });
  });

  test('startBlock may be one, and an app can consume from before it', async () => {
    const evm = withNullRounds();
    const app = join(scratchDirectory(), 'app.js');
    writeFileSync(
      app,
      `export default { name: 'take', version: '1', execute: (tx, ctx) => ctx.consume(tx.json()) }`,
    );
    const { node, chain, checkBlock } = await follow(evm, null, { startBlock: 7 }, { main: { app } });
    await headsReach(chain, [9, 9, 9]);
    const consume = async (block) =>
      (
        await node
          .chain('main')
          .submit(JSON.stringify({ chain: 'l2', block, logIndex: 0 }), { wait: 'executed' })
      ).receipt;
    expect(await consume(3)).toMatchObject({ code: 'no_such_log' });
    expect(await consume(2)).toMatchObject({ output: logOf(2) });
    expect(await checkBlock({ number: 8, hash: evm.blocks[5].hash })).toBe('invalid');
    expect(await checkBlock(evm.blocks[5])).toBe('finalized');
  });
});
