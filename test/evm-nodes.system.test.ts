// What real EVM chains, nodes and providers have been seen to do, played to a node over JSON-RPC.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startNode } from 'pawl';
import { keccak256 } from 'viem/utils';
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { onTestEnd, scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { answerFrom, quantity } from './support/evm-wire';
import { bloomOf, executingLog, FakeEvm, word } from './support/fake-evm';
import { headNumbers, headsReach, monitorOf } from './support/following';
import { runPawl } from './support/process';
import { startRpcProxy } from './support/rpc-proxy';

const ORIGIN = `0x${'ab'.repeat(20)}`;
const logOf = (topic: number, data = '0x') => ({ origin: ORIGIN, topics: [word(topic)], data });
const TWO_LOGS = [logOf(1), logOf(2)];
/** They set the same bits, so the bloom filter cannot show that one is missing. */
const TWINS = [logOf(1, '0x01'), logOf(1, '0x02')];
const NO_METHOD = { error: { code: -32601, message: 'no such method' } };
const isTag = (at) => at === 'safe' || at === 'finalized';
const quiet = { debug() {}, info() {}, warn() {}, error() {} };

async function open(config, data = scratchDirectory()) {
  const node = await startNode({ data, config, http: { port: 0 }, logger: quiet });
  onTestEnd(() => node.close());
  return node;
}

/** Follows a fake chain through a proxy that `answer` controls. */
async function follow(evm, answer = null, settings = {}, chains = undefined) {
  const proxy = await startRpcProxy((request) => answerFrom(evm, request));
  proxy.answer = answer;
  const data = scratchDirectory();
  const l2 = { rpc: proxy.url, chainId: evm.id, startBlock: 0, pollMs: 10, ...settings };
  const node = await open({ follow: { l2 }, chains }, data);
  const chain = node.chain('l2');
  /** The result, or else the error's code. */
  async function call(method, ...params) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const { result, error } = await (await fetch(`${node.url}/rpc`, { method: 'POST', body })).json();
    return error?.code ?? result;
  }
  return {
    node,
    chain,
    proxy,
    data,
    call,
    checkBlock: ({ hash, number }) => call('supervisor_checkBlock', quantity(evm.id), hash, quantity(number)),
    troubled: (pattern) => eventually(() => expect(monitorOf(node, 'l2').error).toMatch(pattern)),
    /** Waits for the tip, and holds every log against the chain. */
    async hasEveryLog() {
      await eventually(async () => expect((await chain.heads()).localUnsafe?.hash).toBe(evm.tip.hash));
      const logs = evm.blocks.flatMap(({ number, logs }) =>
        logs.map((log, logIndex) => ({ block: number, logIndex, ...log })),
      );
      expect((await chain.logs()).logs).toEqual(logs);
    },
  };
}

function chainWith(...blocks) {
  const evm = new FakeEvm(901);
  for (const logs of blocks) evm.mine(logs);
  return evm;
}

/** Changes the results of some methods. A method that is given as null does not exist. */
const rewriting = (changes) => async (request, forward) => {
  const change = changes[request.method];
  if (change === null) return NO_METHOD;
  const answer = await forward();
  return change && answer.result ? { result: change(answer.result) } : answer;
};

/** Changes the first lists that are not empty. */
function atFirst(change, times = 1) {
  return (list) => (list.length > 0 && times-- > 0 ? change(list) : list);
}

describe('a wrong answer is not stored', () => {
  const stray = { address: ORIGIN, topics: [word(9)], data: '0x', transactionHash: word(9), logIndex: '0x2' };
  const RECEIPT_FAULTS = {
    'only the first receipt': (receipts) => receipts.slice(0, 1),
    'only the last receipt': (receipts) => receipts.slice(1),
    'no receipts': () => [],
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
  ])('when %s', async (_, changes) => {
    await (await follow(chainWith(TWO_LOGS, [], TWO_LOGS), rewriting(changes))).hasEveryLog();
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

describe('providers', () => {
  test('under a rate limit few calls are wasted, and the tags move during the catch-up', async () => {
    const evm = chainWith(...Array(600).fill([]));
    evm.tags = { safe: 590, finalized: 580 };
    const calls = { served: 0, thisSecond: 0, second: 0 };
    const { chain } = await follow(evm, (_, forward) => {
      const second = Math.floor(Date.now() / 1000);
      if (second !== calls.second) Object.assign(calls, { second, thisSecond: 0 });
      return ++calls.thisSecond > 15 ? 429 : (calls.served++, forward());
    });
    await eventually(async () => expect((await headNumbers(chain)).local[0]).toBeGreaterThan(40), 40_000);
    const [unsafe, safe, finalized] = (await headNumbers(chain)).local;
    expect(Math.min(safe, finalized)).toBeGreaterThan(0);
    // A block takes two calls. The rest is for the anchor, the polls, and blocks that are on their way.
    expect(calls.served).toBeLessThan(2 * unsafe + 100);
  });

  const LIMITS = {
    'HTTP 429 with seconds': () => ({ status: 429, headers: { 'retry-after': '1' } }),
    'HTTP 503 with a date': () => ({
      status: 503,
      headers: { 'retry-after': new Date(Date.now() + 2000).toUTCString() },
    }),
    'a JSON-RPC error': () => ({
      error: { code: -32005, message: 'limit exceeded' },
      headers: { 'retry-after': '1' },
    }),
  };

  /** Refuses the first call, which no other accompanies, and tells how long the next one took to come. */
  function limitingOnce(limit) {
    const times = [];
    const answer = (_, forward) => (times.push(performance.now()) === 1 ? limit() : forward());
    return {
      answer,
      pauseMs: () => eventually(() => (expect(times.length).toBeGreaterThan(1), times[1] - times[0])),
    };
  }

  test.each(Object.entries(LIMITS))('Retry-After is honoured in %s', async (_, limit) => {
    const { answer, pauseMs } = limitingOnce(limit);
    await (await follow(chainWith(TWO_LOGS), answer)).hasEveryLog();
    expect(await pauseMs()).toBeGreaterThan(950);
  });

  test('a long Retry-After shows in status at once, and no call goes out meanwhile', async () => {
    const { proxy, troubled, node } = await follow(chainWith(), () => ({
      status: 429,
      headers: { 'retry-after': '600' },
    }));
    await troubled(/HTTP 429/);
    await node.chain('main').submit('passes the time', { wait: 'finalized' });
    expect(proxy.requests).toHaveLength(1);
  });

  test('tags that time out show in status for as long as they do, and blocks are still indexed', async () => {
    const evm = chainWith([], []);
    evm.tags = { safe: 2, finalized: 1 };
    const { node, chain, proxy, troubled } = await follow(evm, ({ params: [at] }, forward) =>
      isTag(at) ? { error: { code: -32000, message: 'upstream timeout' } } : forward(),
    );
    await headsReach(chain, [2, 0, 0]);
    await troubled(/the finalized tag cannot be read: .*upstream timeout/);
    proxy.answer = null;
    await headsReach(chain, [2, 2, 1]);
    await eventually(() => expect(monitorOf(node, 'l2').error).toBeNull());
  });

  test.each([
    [':secret', ':secret'],
    ['user:p%40ss%C3%A9%E2%82%AC', 'user:p@ssé€'],
    ['user:100%', 'user:100%'],
  ])('the URL http://%s@host sends Basic credentials, which no error repeats', async (inUrl, sent) => {
    const expected = `Basic ${Buffer.from(sent).toString('base64')}`;
    const proxy = await startRpcProxy(async () => ({ error: { code: 1, message: `${expected} ${sent}` } }));
    const node = await open({
      follow: { l2: { rpc: proxy.url.replace('//', `//${inUrl}@`), chainId: 901 } },
    });
    await eventually(() => expect(monitorOf(node, 'l2').error).toMatch(/failed: Basic \*\*\* \W+$/));
    expect(proxy.requests[0].authorization).toBe(expected);
  });

  describe('of a settlement chain', () => {
    const GWEI = 10n ** 9n;
    const wei = (amount) => ({ result: `0x${amount.toString(16)}` });

    async function settle(answer, settings = {}, credentials = '') {
      const anvil = await startAnvil();
      await anvil.mine(4);
      const proxy = await startRpcProxy(anvil.url);
      proxy.answer = answer;
      process.env.SETTLE_KEY = ANVIL_ACCOUNTS[0].key;
      onTestEnd(() => delete process.env.SETTLE_KEY);
      const rpc = proxy.url.replace('//', `//${credentials}`);
      const settlement = { kind: 'evm', rpc, keyEnv: 'SETTLE_KEY', pollMs: 10, ...settings };
      const node = await open({ chains: { main: { settlement, block: { timeMs: 0 } } } });
      const { id } = await node.chain('main').submit('one');
      const posted = () =>
        eventually(async () => {
          const [byNonce] = Object.values((await anvil.rpc('txpool_content')).pending);
          return byNonce[0];
        });
      const error = () => node.status().actors.find(({ actor }) => actor === 'settler').error;
      return { anvil, proxy, posted, error, status: async () => (await node.chain('main').tx(id)).status };
    }

    test.each([
      ['what eth_maxPriorityFeePerGas says', wei(3n * GWEI), {}, 3n * GWEI],
      ['minTipGwei, where that is more', wei(1n), { minTipGwei: 1.5 }, 1_500_000_000n],
      ['minTipGwei, without that method', NO_METHOD, { minTipGwei: 1 }, GWEI],
    ])('eth_gasPrice says 0.1 gwei, and the tip is %s', async (_, advice, settings, tip) => {
      const answers = { eth_gasPrice: wei(GWEI / 10n), eth_maxPriorityFeePerGas: advice };
      const { posted } = await settle(({ method }, forward) => answers[method] ?? forward(), settings);
      expect(BigInt((await posted()).maxPriorityFeePerGas)).toBe(tip);
    });

    test('the tip is not 0, even if the node advises that', async () => {
      const { posted } = await settle(({ method }, forward) =>
        ['eth_gasPrice', 'eth_maxPriorityFeePerGas'].includes(method) ? wei(0n) : forward(),
      );
      expect(BigInt((await posted()).maxPriorityFeePerGas)).toBeGreaterThan(0n);
    });

    test('Retry-After is honoured, and credentials are sent', async () => {
      const { answer, pauseMs } = limitingOnce(LIMITS['HTTP 429 with seconds']);
      const { proxy, posted } = await settle(answer, {}, ':secret@');
      await posted();
      expect(await pauseMs()).toBeGreaterThan(950);
      expect(proxy.requests[0].authorization).toBe(`Basic ${btoa(':secret')}`);
    });

    const failingTags = ({ params: [at] }, forward) =>
      isTag(at) ? { error: { code: -32000, message: 'upstream timeout' } } : forward();

    test('tags that fail show in status, and posts go on', async () => {
      const { posted, error } = await settle(failingTags);
      await posted();
      await eventually(() => expect(error()).toMatch(/upstream timeout.* set settlement\.confirmations/));
    });

    test('confirmations finalize a post by its depth', async () => {
      const { anvil, proxy, posted, status, error } = await settle(failingTags, { confirmations: 6 });
      await posted();
      await anvil.mine(6);
      const asked = proxy.requests.length;
      await eventually(() => expect(proxy.requests.length).toBeGreaterThan(asked + 30));
      expect(await status()).toBe('sealed');
      await anvil.mine();
      await eventually(async () => expect(await status()).toBe('finalized'));
      expect(error()).toBeNull();
    });
  });
});

describe.each(['interop_checkAccessList', 'supervisor_checkAccessList'])('%s', (method) => {
  const [FUTURE, CONFLICT, UNKNOWN_CHAIN, BAD_PARAMS] = [-321401, -320600, -320501, -32602];
  const WEEK = 604_800;
  const digits = (number, bytes) => word(number).slice(-2 * bytes);

  /** The storage keys that declare a message. */
  function keysOf({ chainId, block, timestamp, logIndex, origin, payloadHash }) {
    const place = digits(block, 8) + digits(timestamp, 8) + digits(logIndex, 4);
    const idHash = keccak256(keccak256(origin + payloadHash.slice(2)) + digits(0, 12) + place);
    return [
      `0x01000000${digits(chainId, 8)}${place}`,
      `0x03${keccak256(idHash + digits(chainId, 32)).slice(4)}`,
    ];
  }

  async function supervisor(settings = {}) {
    const evm = chainWith(TWO_LOGS, TWO_LOGS, []);
    evm.tags = { safe: 1, finalized: 0 };
    const following = await follow(evm, null, settings);
    await eventually(async () => expect((await following.chain.heads()).crossUnsafe?.number).toBe(3));
    const message = (block) => ({
      chainId: 901,
      block,
      timestamp: evm.blocks[block].timestamp,
      logIndex: 1,
      origin: ORIGIN,
      payloadHash: keccak256(word(2)),
    });
    const now = evm.tip.timestamp;
    const check = (keys, level = 'cross-unsafe', descriptor = { timestamp: quantity(now) }) =>
      following.call(method, keys, level, descriptor);
    return { ...following, message, now, check };
  }

  test('takes the requests of op-geth and op-reth, and answers in the codes that they act on', async () => {
    // The OP Stack's own test vector, so that the keys below are the real thing.
    expect(
      keysOf({
        chainId: 0xd1d2d3d4d5d6d7d8n,
        block: 0xa1a2a3a4a5a6a7a8n,
        timestamp: 0xc1c2c3c4c5c6c7c8n,
        logIndex: 0xb1b2b3b4n,
        origin: '0xe0e1e2e3e4e5e6e7e8e9f0f1f2f3f4f5f6f7f8f9',
        payloadHash: '0x8017559a85b12c04b14a1a425d53486d1015f833714a09bd62f04152a7e2ae9b',
      }),
    ).toEqual([
      '0x01000000d1d2d3d4d5d6d7d8a1a2a3a4a5a6a7a8c1c2c3c4c5c6c7c8b1b2b3b4',
      '0x03749e87fd7789575de9906569deb05aaf220dc4cfab3d8abbfd34a2e1d7d357',
    ]);

    const { message, now, check, call } = await supervisor();
    const [lookup, checksum] = keysOf(message(1));
    const both = [lookup, checksum, ...keysOf(message(2))];
    const timestamp = quantity(now);
    for (const descriptor of [
      { chainID: '902', timestamp, timeout: '0x15180' },
      { chainID: '902', timestamp, timeout: '0x0' },
      { chainID: '0x386', timestamp },
      { chainID: 902, timestamp: now, timeout: null },
    ])
      expect(await check(both, 'cross-unsafe', descriptor)).toBeNull();
    expect([await check([]), await check(null), await call('admin_getFailsafeEnabled')]).toEqual([
      null,
      null,
      false,
    ]);
    expect([await check([lookup, checksum], 'safe'), await check(both, 'safe')]).toEqual([null, FUTURE]);

    const changed = (change) => check([lookup, checksum, ...keysOf({ ...message(2), ...change })]);
    for (const change of [
      { payloadHash: word(1) },
      { origin: word(1).slice(0, 42) },
      { logIndex: 2 },
      { timestamp: now },
    ])
      expect(await changed(change)).toBe(CONFLICT);
    expect(await changed({ block: 4, timestamp: now })).toBe(FUTURE);
    expect(await changed({ chainId: 5 })).toBe(UNKNOWN_CHAIN);
    expect(await check([lookup, `0x02${digits(1, 31)}`, checksum])).toBe(UNKNOWN_CHAIN);
    expect(await check([lookup, `0x02${digits(0, 31)}`, checksum])).toBeNull();

    const at = (age, timeout) =>
      check([lookup, checksum], 'unsafe', {
        timestamp: quantity(message(1).timestamp + age),
        timeout: quantity(timeout),
      });
    expect([await at(0, WEEK), await at(WEEK, 0)]).toEqual([null, null]);
    expect([await at(-1, 5), await at(WEEK + 1, 0), await at(1, WEEK)]).toEqual([
      CONFLICT,
      CONFLICT,
      CONFLICT,
    ]);

    for (const keys of [
      [lookup],
      [checksum],
      [lookup, lookup],
      [lookup, checksum, word(0)],
      [`0x0101${lookup.slice(6)}`, checksum],
    ])
      expect(await check(keys)).toBe(BAD_PARAMS);
    expect(await check(both, 'invalid')).toBe(BAD_PARAMS);
  });

  test('does not condemn a message whose source cannot be fetched just now', async () => {
    const { proxy, message, check } = await supervisor({ startBlock: 3 });
    proxy.answer = () => 503;
    expect(await check(keysOf(message(1)))).toBe(FUTURE);
    proxy.answer = null;
    await eventually(async () => expect(await check(keysOf(message(1)), 'finalized')).toBeNull());
  });
});
