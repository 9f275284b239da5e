import type { LogRef } from '@pawl/actors';
import type { Head, Heads } from '@pawl/protocol';
import { PAYLOAD_HASHES, WEEK_SECONDS } from '../evm/followed';
import type { Claim, FollowedBlock, FollowedChain, FollowedChains } from '../evm/followed';
import type { World } from '../world';
import type { Sequenced } from './checker';
import { largestValidCut, type Cut, type Need, type OracleChain } from './oracle';

const LEVELS = ['Unsafe', 'Safe', 'Finalized'] as const;
const NAMES = LEVELS.flatMap((level) => [`local${level}`, `cross${level}`] as const);
type HeadName = (typeof NAMES)[number];
type Started = Readonly<Record<HeadName, Head>> & Pick<Heads, 'blocked'>;

const isStarted = (heads: Heads): heads is Started => NAMES.every((name) => heads[name] !== null);
const describe = (heads: Started): string =>
  LEVELS.map(
    (level) => `${level.toLowerCase()} ${heads[`local${level}`].number}/${heads[`cross${level}`].number}`,
  ).join(', ');

/** A block and its ancestors, by height. A null round leaves a hole. */
export function pathTo(chain: FollowedChain, hash: string): FollowedBlock[] {
  const path: FollowedBlock[] = [];
  for (let block = chain.byHash.get(hash) ?? null; block; block = block.parent) path[block.number] = block;
  return path;
}

/** Holds the heads of all chains, as they are after each commit, against the chains themselves and the oracle. */
export class HeadsChecker {
  private readonly latest = new Map<string, Started>();
  private readonly anchors = new Map<string, number>();

  constructor(
    private readonly world: World,
    private readonly sequenced: ReadonlyMap<string, Sequenced>,
    private readonly followed: FollowedChains,
  ) {}

  anchorOf(chain: string): number | undefined {
    return this.anchors.get(chain);
  }

  crossFinalized(chain: string): number {
    return this.latest.get(chain)?.crossFinalized.number ?? -1;
  }

  /** All must be of one offset. A cross head may be behind the oracle's for a moment, and never beyond it. */
  see(all: ReadonlyMap<string, Heads>): void {
    let changed = false;
    for (const [chain, heads] of all) {
      const before = this.latest.get(chain);
      if (!isStarted(heads)) {
        if (before) this.fail(chain, 'its heads are gone');
        continue;
      }
      if (heads.blocked !== before?.blocked)
        this.world.reachIfListed(`blocked: ${heads.blocked?.reason.split(':')[0]}`);
      this.latest.set(chain, heads);
      if (before && NAMES.every((name) => heads[name].hash === before[name].hash)) continue;
      changed = true;
      this.world.note('heads', `${chain}: ${describe(heads)}`);
      this.checkAlone(chain, heads, before);
    }
    if (changed) this.checkCross('cross');
  }

  /** For when the head-tracker has nothing left to do. */
  requireExact(): void {
    this.checkCross('local');
    for (const [chain, heads] of this.latest) {
      const held = LEVELS.some((level) => heads[`cross${level}`].number < heads[`local${level}`].number);
      if (held !== (heads.blocked !== null))
        this.fail(chain, `with ${describe(heads)}, blocked is ${JSON.stringify(heads.blocked)}`);
    }
  }

  private fail(chain: string, detail: string): void {
    this.world.fail('Heads are sound', `"${chain}": ${detail}`);
  }

  private checkAlone(chain: string, heads: Started, before: Started | undefined): void {
    const at = (name: HeadName): number => heads[name].number;
    const ordered =
      LEVELS.every((level) => at(`cross${level}`) <= at(`local${level}`)) &&
      (['local', 'cross'] as const).every(
        (side) => at(`${side}Finalized`) <= at(`${side}Safe`) && at(`${side}Safe`) <= at(`${side}Unsafe`),
      );
    if (!ordered) this.fail(chain, `the heads are out of order: ${describe(heads)}`);
    if (before) {
      const fell = (name: HeadName): boolean => at(name) < before[name].number;
      if (fell('localFinalized') || fell('crossFinalized')) this.fail(chain, 'a finalized head fell');
      if (fell('localSafe')) this.world.reach('safe head fell');
      if (LEVELS.some((level) => fell(`cross${level}`) && !fell(`local${level}`)))
        this.world.reach('cross head fell with its source');
    }
    const evm = this.followed.named(chain);
    if (!before) this.anchors.set(chain, evm ? at('localFinalized') : 0);
    if (evm) return this.checkFollowed(evm, heads);

    const { shown, vouched } = this.sequenced.get(chain) as Sequenced;
    for (const name of NAMES) shown.blockHash(at(name), heads[name].hash);
    const { safe, finalized } = vouched();
    if (at('localSafe') > safe || at('localFinalized') > finalized)
      this.fail(
        chain,
        `it has ${describe(heads)}, and its settlement vouches for safe ${safe}, finalized ${finalized}`,
      );
  }

  private checkFollowed(evm: FollowedChain, heads: Started): void {
    const path = pathTo(evm, heads.localUnsafe.hash);
    for (const name of NAMES) {
      const { number, hash } = heads[name];
      if (path[number]?.hash !== hash)
        this.fail(evm.name, `${name} is a block ${number} that is not on the chain`);
    }
    const { number, hash } = heads.localFinalized;
    if (number > evm.finalized || evm.blocks[number]?.hash !== hash)
      this.fail(evm.name, `block ${number} is not finalized`);
    if (!evm.everSafe.has(heads.localSafe.hash))
      this.fail(evm.name, `block ${heads.localSafe.number} was never safe`);
  }

  /** Within the cross heads themselves, the oracle says whether they are valid; within the local ones, whether they are the largest. */
  private checkCross(within: 'local' | 'cross'): void {
    const chains = this.oracleChains();
    for (const level of LEVELS) {
      const cut: Cut = new Map(
        [...this.latest].map(([chain, heads]) => [chain, heads[`${within}${level}`].number]),
      );
      for (const [chain, height] of largestValidCut(chains, cut)) {
        const wanted = this.lastBlockUpTo(chain, height);
        const given = this.latest.get(chain)?.[`cross${level}`].number;
        if (given !== wanted)
          this.fail(chain, `cross${level} is block ${given}, and the oracle has ${wanted}`);
      }
    }
  }

  /** No head stands on a null round. */
  private lastBlockUpTo(chain: string, height: number): number {
    const [evm, tip] = [this.followed.named(chain), this.latest.get(chain)?.localUnsafe];
    return evm && tip ? pathTo(evm, tip.hash).findLastIndex((block, at) => block && at <= height) : height;
  }

  private oracleChains(): Map<string, OracleChain> {
    const paths = new Map<number, { chain: string; path: FollowedBlock[] }>();
    for (const evm of this.followed.chains) {
      const tip = this.latest.get(evm.name)?.localUnsafe;
      if (tip) paths.set(evm.id, { chain: evm.name, path: pathTo(evm, tip.hash) });
    }
    function needOf(claim: Claim | undefined, executedAt: number): Need {
      if (!claim) return 'nothing';
      const { block, logIndex, timestamp } = claim;
      const source = paths.get(claim.chainId);
      const body = source?.path[block]?.body;
      const log = body?.logs[logIndex];
      const matches =
        log?.origin === claim.origin &&
        PAYLOAD_HASHES.get(log) === claim.payloadHash &&
        body?.timestamp === timestamp;
      const inTime = timestamp <= executedAt && executedAt <= timestamp + WEEK_SECONDS;
      return source && matches && inTime ? { chain: source.chain, block, logIndex } : 'impossible';
    }

    const chains = new Map<string, OracleChain>();
    for (const { chain, path } of paths.values()) {
      const blocks = path.map(({ body }) =>
        body.logs.map((_, i) => needOf(body.claims.get(i), body.timestamp)),
      );
      chains.set(chain, { anchor: this.anchors.get(chain) ?? 0, blocks });
    }
    for (const [chain, sequenced] of this.sequenced)
      if (this.latest.has(chain)) chains.set(chain, { anchor: 0, blocks: this.needsOf(sequenced) });
    return chains;
  }

  /** A followed source was finalized when it was consumed. A sequenced one is needed with its whole block. */
  private needsOf({ shown, executions }: Sequenced): LogRef[][] {
    const blocks: LogRef[][] = [];
    for (const execution of executions.latest.slice(0, shown.reached.sealed)) {
      const source = execution?.consumed;
      if (source && this.sequenced.has(source.chain) && this.latest.has(source.chain))
        (blocks[execution.block] ??= []).push({ ...source, logIndex: Infinity });
    }
    return blocks;
  }
}
