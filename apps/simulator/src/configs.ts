import { parseConfig } from '@pawl/node';
import type { ChainConfig, Config, FollowConfig, SettlementConfig } from '@pawl/node';
import { hasHooks } from './app';
import { objectStoreSettings } from './bucket';
import { CONTRACTS } from './evm/contract';
import { FINAL_DEPTH, PLAIN_LOGS, type FollowedChain } from './evm/followed';
import { SETTLEMENT_DEPTH } from './evm/settlement';
import type { Random } from './random';

export const ORIGIN = 'pawl.test/sim';

const RPC = 'http://simulated.invalid/';
const ACCOUNT = { rpc: { url: RPC }, keyEnv: 'SIMULATED_KEY' };
const DEFAULTS = parseConfig({ origin: ORIGIN, follow: { any: { chainId: 1, rpc: RPC } } });
const DEFAULT_CHAIN = DEFAULTS.chains.main as ChainConfig;
const DEFAULT_FOLLOW = DEFAULTS.follow.any as FollowConfig;

/** What stays the same through a run. */
export interface Layout {
  readonly sequenced: readonly string[];
  readonly followed: readonly string[];
  /** About how many transactions a request holds. Large ones reach what only hundreds of ids do. */
  readonly requestTxs: number;
  /** Most versions of the app have `onTimer` and `onLog`. */
  readonly hasHooks: boolean;
  /** Every chain has a mempool, and always an app. */
  readonly hasMempool: boolean;
}

export function chooseLayout(random: Random): Layout {
  const features = { hasHooks: random.chance(0.6), hasMempool: random.chance(0.3) };
  if (random.chance(0.04)) return { ...features, sequenced: ['main'], followed: [], requestTxs: 40 };
  return {
    ...features,
    sequenced: random.pick([['main'], ['main'], ['main', 'side']]),
    followed: random.pick([[], [], [], [], ['east', 'west'], ['east', 'west'], ['east', 'west', 'north']]),
    requestTxs: 2,
  };
}

/** A simulated app's file is named by its version, and a followed chain's URL by its name. */
export const chainAt = (url: string): string => url.slice(RPC.length);

/** The config of a run as its operator edits it. Every limit is tiny, so that each is reached in a short run. */
export class Configs {
  current: Config;
  private versions = 0;

  constructor(
    private readonly random: Random,
    private readonly layout: Layout,
    private readonly followed: readonly FollowedChain[],
  ) {
    const early = (_: unknown, i: number): boolean => i === 0 || random.chance(0.85);
    this.current = {
      ...DEFAULTS,
      chains: Object.fromEntries(layout.sequenced.filter(early).map((name) => [name, this.chain()])),
      follow: Object.fromEntries(followed.filter(early).map((chain) => [chain.name, this.follow(chain)])),
      limits: { ...DEFAULTS.limits, waitingRequests: random.pick([2, 100, 100]) },
      objectStore: random.chance(0.4) ? objectStoreSettings(random) : null,
    };
    this.chooseInboxes();
  }

  /** Changes about half of the settings of each chain, and adds the chains that were left out. */
  change(): void {
    const { random, layout, current } = this;
    const chains = layout.sequenced.map((name): [string, ChainConfig] => {
      const changes = Object.entries(this.chain()).filter(() => random.chance(0.5));
      const before = current.chains[name];
      if (!before) return [name, this.chain()];
      return [name, { ...before, ...Object.fromEntries(changes), retired: random.chance(0.1) }];
    });
    const follow = this.followed.map((chain): [string, FollowConfig] => [chain.name, this.follow(chain)]);
    // An object store may come late, and then stays.
    const objectStore = current.objectStore || random.chance(0.2) ? objectStoreSettings(random) : null;
    this.current = {
      ...current,
      chains: Object.fromEntries(chains),
      follow: Object.fromEntries(follow),
      objectStore,
    };
    this.chooseInboxes();
  }

  /** As `change`, for the settings that need no restart. */
  changeWhileRunning(): void {
    const before = this.current;
    this.change();
    const chains = Object.entries(this.current.chains).map(([name, chain]): [string, ChainConfig] => {
      const { app, params, block, inbox, maxTxBytes, maxUnexecutedTxs } = chain;
      const old = before.chains[name] ?? chain;
      const { retired } = old.settlement.kind === 'evm' ? old : chain;
      return [name, { ...old, app, params, block, inbox, maxTxBytes, maxUnexecutedTxs, retired }];
    });
    const follow = { ...this.current.follow, ...before.follow };
    this.current = { ...before, chains: Object.fromEntries(chains), follow };
  }

  /** Entries come and go, and overlap. */
  private chooseInboxes(): void {
    const { random, current } = this;
    const any = { address: null, topic: null, fromBlock: null };
    const entries = [
      ...Object.keys(current.chains).flatMap((chain) => [
        { ...any, chain, topic: 'added' },
        { ...any, chain, topic: 'added', fromBlock: 3 },
        { ...any, chain, topic: 'taken' },
      ]),
      ...Object.keys(current.follow).flatMap((chain) => [
        { ...any, chain, address: PLAIN_LOGS[0]?.origin ?? null },
        { ...any, chain, topic: PLAIN_LOGS[0]?.topics[0] ?? null },
      ]),
    ];
    const chains = Object.entries(current.chains).map(([name, chain]): [string, ChainConfig] => [
      name,
      { ...chain, inbox: hasHooks(chain.app) ? entries.filter(() => random.chance(0.3)) : [] },
    ]);
    this.current = { ...current, chains: Object.fromEntries(chains) };
  }

  /** Brings back every retired chain. The followed chains are final up to their tips, so none needs confirmations. */
  revive(): void {
    const [chains, follow] = [Object.entries(this.current.chains), Object.entries(this.current.follow)];
    if (!chains.some(([, { retired }]) => retired) && !follow.some(([, { confirmations }]) => confirmations))
      return;
    this.current = {
      ...this.current,
      chains: Object.fromEntries(chains.map(([name, chain]) => [name, { ...chain, retired: false }])),
      follow: Object.fromEntries(
        follow.map(([name, chain]) => [name, { ...chain, confirmations: chain.confirmations && 0 }]),
      ),
    };
  }

  private chain(): ChainConfig {
    const { random } = this;
    const { requestTxs: scale, hasMempool } = this.layout;
    const plus = this.layout.hasHooks && random.chance(0.8) ? '+' : '';
    const mempool = {
      windowMs: random.pick([0, 4]),
      holdMs: random.pick([20, 200]),
      maxHeld: random.pick([1, 100]),
    };
    return {
      ...DEFAULT_CHAIN,
      app: hasMempool || random.chance(0.8) ? `${++this.versions}${plus}` : false,
      mempool: hasMempool ? mempool : null,
      maxUnexecutedTxs: random.pick([null, null, null, 2 * scale]),
      params: { step: random.between(1, 9) },
      maxTxBytes: random.pick([150, 1000]),
      batch: { maxTxs: random.between(1, 5 * scale), maxDelayMs: random.pick([0, 50, 200]) },
      block: {
        ...DEFAULT_CHAIN.block,
        maxTxs: random.between(1, 4 * scale),
        maxBytes: random.pick([100, 10_000, 10_000]) * scale,
        maxGas: random.pick([10, 100]) * scale,
        timeMs: random.pick([0, 100, 300]),
      },
      stateRoots: random.pick([null, { everyMs: 0 }, { everyMs: 0 }, { everyMs: 150 }]),
      settlement: this.settlement(),
      archive: this.archive(),
    };
  }

  private settlement(): SettlementConfig {
    const { random } = this;
    const kind = random.pick(['local', 'local', 'manual', 'evm'] as const);
    const [finalizeAfterMs, intervalMs] = [random.pick([0, 100, 400]), random.pick([0, 200])];
    if (kind !== 'evm') return kind === 'local' ? { kind, finalizeAfterMs } : { kind };
    const fees = { maxFeeGwei: 1000, minTipGwei: random.pick([0, 2]) };
    const confirmations = random.pick([null, null, SETTLEMENT_DEPTH]);
    const contract = random.pick([null, null, CONTRACTS[0], ...CONTRACTS]);
    return {
      kind,
      account: ACCOUNT,
      contract,
      intervalMs,
      pollMs: 150,
      chainId: null,
      confirmations,
      ...fees,
    };
  }

  private follow({ name, id, finalized, quirks }: FollowedChain): FollowConfig {
    const { random } = this;
    const startBlock = random.chance(0.5) ? null : random.between(0, finalized);
    const pollMs = random.between(50, 150);
    const confirmations = quirks.has('quirk: no tags') ? FINAL_DEPTH : null;
    return {
      ...DEFAULT_FOLLOW,
      rpc: RPC + name,
      chainId: id,
      startBlock,
      confirmations,
      pollMs,
      archive: this.archive(),
    };
  }

  private archive(): ChainConfig['archive'] {
    const { random } = this;
    return {
      keepBytes: random.pick([0, 0, 2000]),
      segmentBytes: random.pick([1000, 2000, 4000]) * this.layout.requestTxs,
    };
  }
}
