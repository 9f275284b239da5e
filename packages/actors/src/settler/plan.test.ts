import { BlocksSettled, PostFinalized, PostIncluded, type SettlerEvent } from './events';
import { MAX_POSTS, settler } from './model';
import { plan } from './plan';
import type { SettlementChain } from './ports';

const blockAt = (number: number) => ({ number, hash: '0'.repeat(64), end: number });

const chain = {
  address: '0xab',
  gasPrice: async () => 1n,
  suggestedTip: async () => null,
  balance: async () => 10n ** 18n,
  estimateGas: async () => 30_000n,
  sign: async () => ({ hash: '0x01', raw: '0x02' }),
} as Partial<SettlementChain> as SettlementChain;

/** A settler that always has a new block, on a chain that mines each post at once and finalizes only when told to. */
function busySettler(intervalMs: number | null) {
  let state = settler.evolve(
    settler.initial,
    BlocksSettled.make({ safe: blockAt(0), finalized: blockAt(0) }),
  );
  const apply = (event: SettlerEvent) => void (state = settler.evolve(state, event));
  let nonce = 0;
  return {
    finalize: (upTo: number) => apply(PostFinalized.make({ nonce: upTo })),
    /** `posted`, `waits`, or what holds it. */
    async at(now: number) {
      const { events = [], trouble } = await plan({
        state,
        outlook: {
          chainId: 901,
          nonce,
          tip: { height: nonce, hash: '0x', baseFee: 1n, txHashes: [] },
          tagFailure: null,
          hasFinalized: true,
        },
        evm: {
          chain,
          contract: null,
          chainId: null,
          intervalMs,
          pollMs: 1000,
          feeCap: 1000n,
          minTipGwei: 0,
          confirmations: null,
        },
        blocks: {
          coveredTo: () => nonce + 1,
          genesis: async () => blockAt(0),
          newestCovered: async () => ({ block: blockAt(nonce + 1), checkpoint: '' }),
        },
        now,
        missing: undefined,
      });
      if (events.length === 0) return trouble ?? 'waits';
      events.forEach(apply);
      apply(PostIncluded.make({ nonce, inclusion: { txHash: '0x01', height: nonce, blockHash: '0x' } }));
      nonce++;
      return 'posted';
    },
  };
}

test('with no interval set, posts go at once, and slow down while they await finality', async () => {
  const { at, finalize } = busySettler(null);
  const outcomes = [];
  for (const now of [0, 1999, 2000, 5999, 6000]) outcomes.push(await at(now));
  expect(outcomes).toEqual(['posted', 'waits', 'posted', 'waits', 'posted']);
  finalize(2);
  expect(await at(6000)).toBe('posted');
});

test('while finality stalls, posts stop at their bound, and go on afterwards', async () => {
  const { at, finalize } = busySettler(0);
  for (let i = 0; i < MAX_POSTS; i++) expect(await at(0)).toBe('posted');
  expect(await at(0)).toContain('32 posts await');
  finalize(0);
  expect(await at(0)).toBe('posted');
});
