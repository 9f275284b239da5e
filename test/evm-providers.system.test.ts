// The limits, failures and credentials of RPC providers, and the tips that their pools demand.
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { onTestEnd } from './support/cleanup';
import { eventually } from './support/eventually';
import { headNumbers, headsReach, monitorOf } from './support/following';
import { chainWith, follow, isTag, NO_METHOD, open, TWO_LOGS } from './support/rpc-follower';
import { startRpcProxy } from './support/rpc-proxy';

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
