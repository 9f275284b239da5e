// Wrong answers that real EVM nodes have given, played to a node over JSON-RPC.
import { eventually } from './support/eventually';
import { answerFrom, quantity } from './support/evm-wire';
import { bloomOf, FakeEvm, word } from './support/fake-evm';
import { headNumbers, headsReach } from './support/following';
import {
  atFirst,
  chainWith,
  follow,
  logOf,
  ORIGIN,
  rewriting,
  TWINS,
  TWO_LOGS,
} from './support/rpc-follower';

describe('a wrong answer is not stored', () => {
  const stray = { address: ORIGIN, topics: [word(9)], data: '0x', transactionHash: word(9), logIndex: '0x2' };
  const RECEIPT_FAULTS = {
    'only the first receipt': (receipts) => receipts.slice(0, 1),
    'only the last receipt': (receipts) => receipts.slice(1),
    'no receipts': () => [],
    'a receipt without its log': ([a, b]) => [a, { ...b, logs: [] }],
    'a receipt twice': (receipts) => [...receipts, receipts[1]],
    'a receipt too many': ([a, b]) => [
      a,
      b,
      { ...b, transactionHash: word(9), logs: [{ ...b.logs[0], ...stray }] },
    ],
    'receipts in reverse': (receipts) => receipts.toReversed(),
    "another block's receipts": (receipts) =>
      receipts.map((each) => ({ ...each, blockHash: word(9), logs: [] })),
  };
  const LOG_FAULTS = {
    'only the first log': (logs) => logs.slice(0, 1),
    'only the last log': (logs) => logs.slice(1),
    'no logs': () => [],
    'a log twice': (logs) => [...logs, logs[1]],
    'a log too many': (logs) => [...logs, { ...logs[1], ...stray }],
    'a removed log too many': (logs) => [...logs, { ...logs[1], logIndex: '0x2', removed: true }],
    'logs with their numbers swapped': ([a, b]) => [
      { ...b, logIndex: '0x0' },
      { ...a, logIndex: '0x1' },
    ],
    "another block's logs": (logs) => logs.map((log) => ({ ...log, blockHash: word(9), data: '0x09' })),
  };

  test.each(Object.entries(RECEIPT_FAULTS))('eth_getBlockReceipts once gives %s', async (_, fault) => {
    const answer = rewriting({ eth_getBlockReceipts: atFirst(fault) });
    await (await follow(chainWith(TWINS, []), answer)).hasEveryLog();
  });

  test.each(Object.entries(LOG_FAULTS))(
    'eth_getLogs, on a node without receipts, once gives %s',
    async (_, fault) => {
      const answer = rewriting({ eth_getBlockReceipts: null, eth_getLogs: atFirst(fault) });
      await (await follow(chainWith(TWINS, []), answer)).hasEveryLog();
    },
  );

  test('a log that every method leaves out holds the head, and status says why', async () => {
    const without = (logs) => logs.filter(({ logIndex }) => logIndex === '0x0');
    const cut = (receipt) => ({ ...receipt, logs: without(receipt.logs) });
    const { chain, proxy, troubled, hasEveryLog } = await follow(
      chainWith(TWO_LOGS),
      rewriting({
        eth_getBlockReceipts: (receipts) => receipts.map(cut),
        eth_getTransactionReceipt: cut,
        eth_getLogs: without,
      }),
    );
    await troubled(/the logs of block 1 are in doubt: .*bloom filter/);
    expect((await headNumbers(chain)).local[0]).toBe(0);
    proxy.answer = null;
    await hasEveryLog();
  });

  test('two methods that both lack a log for a moment are not taken for extra bits in the filter', async () => {
    const answer = rewriting({
      eth_getBlockReceipts: atFirst(([a, b]) => [a, { ...b, logs: [], logsBloom: null }]),
      eth_getLogs: atFirst((logs) => logs.slice(0, 1)),
      eth_getTransactionReceipt: null,
    });
    await (await follow(chainWith(TWO_LOGS), answer)).hasEveryLog();
  });

  test('a transaction that no method knows yet holds the head, though the filter cannot show it', async () => {
    const evm = chainWith(TWINS);
    const { chain, proxy, troubled, hasEveryLog } = await follow(
      evm,
      rewriting({
        eth_getBlockReceipts: (receipts) => receipts.slice(0, 1),
        eth_getLogs: (logs) => logs.slice(0, 1),
        eth_getTransactionReceipt: (receipt) => (receipt.logs[0].logIndex === '0x0' ? receipt : null),
      }),
    );
    await troubled(/the logs of block 1 are in doubt: eth_getBlockReceipts leaves out a receipt/);
    expect((await headNumbers(chain)).local[0]).toBe(0);
    proxy.answer = null;
    await hasEveryLog();
  });

  test('receipts once come without logs, on a chain whose filters have every bit set', async () => {
    const answer = rewriting({
      eth_getBlockByNumber: (block) => ({ ...block, logsBloom: `0x${'ff'.repeat(256)}` }),
      eth_getBlockReceipts: atFirst((all) => all.map((each) => ({ ...each, logs: [], logsBloom: null }))),
    });
    await (await follow(chainWith(TWO_LOGS), answer)).hasEveryLog();
  });

  test.each([
    ['no transactions and an empty filter', { transactions: [], logsBloom: bloomOf([]) }],
    ['neither transactions nor a filter', { transactions: undefined, logsBloom: undefined }],
  ])('two calls that fail are not taken for no logs, where a header has %s', async (_, fields) => {
    const headers = rewriting({ eth_getBlockByNumber: (block) => ({ ...block, ...fields }) });
    const evm = chainWith(TWO_LOGS);
    let failures = 2;
    const answer = (request, forward) =>
      JSON.stringify(request.params).includes(evm.tip.hash) && failures-- > 0
        ? { error: { code: -32000, message: 'upstream timeout' } }
        : headers(request, forward);
    await (await follow(evm, answer)).hasEveryLog();
  });

  test('two methods give no logs for three rounds, and the header does not list its transactions', async () => {
    const lagging = () => {
      let rounds = 3;
      return (list) => (list.length > 0 && rounds-- > 0 ? [] : list);
    };
    const answer = rewriting({
      eth_getBlockByNumber: (block) => ({ ...block, transactions: undefined }),
      eth_getBlockReceipts: lagging(),
      eth_getLogs: lagging(),
    });
    await (await follow(chainWith(TWO_LOGS), answer)).hasEveryLog();
  });

  test('a latest block with too high a number does not choose the anchor', async () => {
    let lies = 1;
    const answer = async ({ params }, forward) =>
      params[0] === 'latest' && lies-- > 0
        ? { result: { ...(await forward()).result, number: quantity(1005), hash: word(9) } }
        : forward();
    const { chain } = await follow(chainWith([], [], [], [], []), answer, {
      confirmations: 3,
      startBlock: null,
    });
    await headsReach(chain, [5, 2, 2]);
  });

  test('a latest block with too high a number does not cut confirmations short', async () => {
    const evm = new FakeEvm(901);
    evm.mineEmpty(50);
    const { chain, proxy } = await follow(evm, null, { confirmations: 40 });
    await headsReach(chain, [50, 10, 10]);
    proxy.answer = async ({ params }, forward) => {
      if (params[0] !== 'latest') return forward();
      proxy.answer = null;
      evm.mineEmpty(100);
      return { result: { ...(await forward()).result, number: quantity(5000), hash: word(9) } };
    };
    await headsReach(chain, [150, 110, 110]);
  });

  test('a block that is its own parent is refused', async () => {
    const evm = chainWith([], []);
    const { proxy, troubled, hasEveryLog } = await follow(
      evm,
      rewriting({
        eth_getBlockByNumber: (block) =>
          block.number === '0x2' ? { ...block, hash: block.parentHash } : block,
      }),
    );
    await troubled(/malformed/);
    proxy.answer = null;
    await hasEveryLog();
  });

  /** A backend that sits on a dead fork answers the first requests for this height. */
  function withUncle(height, length, times) {
    const evm = new FakeEvm(901);
    evm.mineEmpty(height - 1);
    const uncle = evm.mine([logOf(9)]);
    evm.rewindTo(height - 1);
    evm.mine(TWO_LOGS);
    evm.mineEmpty(length - height);
    const answer = ({ method, params }, forward) =>
      method === 'eth_getBlockByNumber' && params[0] === quantity(height) && times-- > 0
        ? answerFrom(evm, { method: 'eth_getBlockByHash', params: [uncle.hash] })
        : forward();
    return { evm, uncle, answer };
  }

  test.each([
    ['once, just before the anchor', 6, 1],
    ['always, some way before the anchor', 40, Infinity],
    ['always, too far before the anchor for a walk', 2000, Infinity],
  ])('an uncle that is given %s', async (_, startBlock, times) => {
    const { evm, uncle, answer } = withUncle(5, startBlock, times);
    const { chain, checkBlock, proxy } = await follow(evm, answer, { startBlock });
    await headsReach(chain, [startBlock, startBlock, startBlock]);
    expect([await checkBlock(uncle), await checkBlock(evm.blocks[5])]).toEqual(['invalid', 'finalized']);
    expect(proxy.requests.length).toBeLessThan(1000);
  });

  test('a long walk down from the anchor goes on where a quota cut it short', async () => {
    const { evm } = withUncle(5, 200, 0);
    const { chain, checkBlock, proxy } = await follow(evm, null, { startBlock: 200 });
    await headsReach(chain, [200, 200, 200]);
    let quota;
    proxy.answer = ({ method, params: [at] }, forward) =>
      (Number(at) < 200 || method === 'eth_getBlockByHash') && quota-- <= 0
        ? { error: { code: -32000, message: 'quota used up' } }
        : forward();
    await eventually(async () => {
      quota = 50;
      expect(await checkBlock(evm.blocks[5])).toBe('finalized');
    });
  });

  test('an uncle that is given for startBlock', async () => {
    const { evm, answer } = withUncle(5, 8, 1);
    const { chain } = await follow(evm, answer, { startBlock: 5 });
    await headsReach(chain, [8, 5, 5]);
    expect((await chain.heads()).localFinalized.hash).toBe(evm.blocks[5].hash);
  });

  test('an uncle of a finalized block, given once as the latest, halts nothing', async () => {
    const { evm, uncle } = withUncle(5, 8, 0);
    evm.tags = { safe: 5, finalized: 5 };
    const { chain, proxy } = await follow(evm);
    await headsReach(chain, [8, 5, 5]);
    proxy.answer = ({ params }, forward) => {
      if (params[0] !== 'latest') return forward();
      proxy.answer = null;
      evm.mine();
      return answerFrom(evm, { method: 'eth_getBlockByHash', params: [uncle.hash] });
    };
    await headsReach(chain, [9, 5, 5]);
  });
});
