import type { EvmLog, EvmReader } from '@pawl/actors';
import { keccak256 } from 'viem/utils';
import type { Life } from '../life';
import type { World } from '../world';
import { EvmChain, type MinedBlock } from './chain';
import { QUIRKS } from './faults';
import { FollowedNode } from './node';

/** What an executing message says of its source. */
export interface Claim {
  readonly chainId: number;
  readonly block: number;
  readonly logIndex: number;
  readonly timestamp: number;
  readonly origin: string;
  readonly payloadHash: string;
}

export interface FollowedBody {
  readonly timestamp: number;
  readonly logs: EvmLog[];
  /** By log index, what each executing message claims. */
  readonly claims: Map<number, Claim>;
}

export type FollowedChain = EvmChain<FollowedBody>;
export type FollowedBlock = MinedBlock<FollowedBody>;

export const WEEK_SECONDS = 604_800;
/** A block is always finalized by the time that it is this deep. */
export const FINAL_DEPTH = 6;
const INBOX = '0x4200000000000000000000000000000000000022';
const EXECUTING_MESSAGE = '0x5c37832d2e8d10e346e55ad62071a6a2f9fa5130614ef2ec6617555c6f467ba7';
const GENESIS_TIME = 1_700_000_000;
/** Mined before a node starts, so that messages can point to before its anchors. */
const EARLY_ROUNDS = 3;
const QUIRK_CHANCE = 0.25;
/** So many blocks at once that the node catches up in several steps. */
const SPRINT = { chance: 0.01, blocks: 90 };

const word = (value: number | string): string => BigInt(value).toString(16).padStart(64, '0');

/** Few, so that a reorganised source is often replaced by an equal one, and often not. */
export const PLAIN_LOGS = [1, 2].map((n): EvmLog => ({
  origin: `0x${'ab'.repeat(20)}`,
  topics: [`0x${word(n)}`],
  data: `0x0${n}`,
}));

/** Only plain logs are ever claimed. */
export const PAYLOAD_HASHES: ReadonlyMap<EvmLog, string> = new Map(
  PLAIN_LOGS.map((log) => [
    log,
    keccak256(`0x${[...log.topics, log.data].map((hex) => hex.slice(2)).join('')}`),
  ]),
);

/** EVM chains that send each other OP Stack messages, most of them true when they are sent. */
export class FollowedChains {
  readonly chains: readonly FollowedChain[];
  private time = GENESIS_TIME;
  private readonly wronged = new Set<string>();

  constructor(
    private readonly world: World,
    names: readonly string[],
  ) {
    const genesis = { timestamp: GENESIS_TIME, logs: [], claims: new Map() };
    this.chains = names.map((name, i) => {
      const quirks = new Set(QUIRKS.filter(() => world.random.chance(QUIRK_CHANCE)));
      if (quirks.has('quirk: no tags')) world.reach('quirk: no tags');
      return new EvmChain<FollowedBody>(world, name, 901 + i, genesis, quirks);
    });
    for (let round = 0; round < EARLY_ROUNDS; round++) {
      this.time++;
      for (const chain of this.chains) this.mineBlock(chain);
    }
    this.finalizeAll();
  }

  named(name: string): FollowedChain | undefined {
    return this.chains.find((chain) => chain.name === name);
  }

  /** Some chains mine a block each, all with one timestamp as a rule, so that they can point at each other. */
  mineRound(): void {
    const { world } = this;
    const { random } = world;
    this.time += random.chance(0.01) ? WEEK_SECONDS : random.below(2);
    const miners = this.chains.filter(() => random.chance(0.7));
    for (const chain of miners) {
      if (chain.tip.number > chain.finalized && world.strikes('followed chain reorg', chain.name)) {
        // The new fork is at least as long, or the node could not tell it from an RPC that is behind.
        const { number } = chain.tip;
        chain.reorganise();
        while (chain.tip.number < number - 1) this.mineBlock(chain);
      }
      if (!random.chance(SPRINT.chance)) continue;
      for (let i = 0; i < SPRINT.blocks; i++) this.mineBlock(chain);
      world.reach('followed chain sprints');
    }
    const mined = miners.map((chain) => ({ chain, block: this.mineBlock(chain) }));
    const slots = mined.flatMap(({ block: { body } }) =>
      body.logs.flatMap((_, logIndex) => (random.chance(0.3) ? [{ body, logIndex }] : [])),
    );
    for (const { body, logIndex } of slots) body.logs[logIndex] = { origin: INBOX, topics: [], data: '0x' };
    for (const { body, logIndex } of slots) this.writeMessage(body, logIndex);
    for (const { chain, block } of mined) {
      chain.moveTags(random.between(1, 3), random.between(3, FINAL_DEPTH));
      const claims = [...block.body.claims].map(
        ([at, claim]) => `, log ${at} claims ${claim.chainId}/${claim.block}/${claim.logIndex}`,
      );
      world.note(
        'evm',
        `${chain.name} mines block ${block.number} ${block.hash.slice(0, 8)}${claims.join('')}`,
      );
    }
  }

  finalizeAll(): void {
    for (const chain of this.chains) chain.moveTags(0, 0);
  }

  reader(chain: FollowedChain, life: Life): EvmReader {
    return new FollowedNode(this.world, chain, life, this.wronged);
  }

  private mineBlock(chain: FollowedChain): FollowedBlock {
    const { world } = this;
    const { random } = world;
    const shows = (quirk: 'quirk: null rounds' | 'quirk: older timestamps'): boolean =>
      chain.quirks.has(quirk) && random.chance(0.3) && (world.reach(quirk), true);
    const logs = Array.from({ length: random.below(4) }, () => random.pick(PLAIN_LOGS));
    const timestamp = this.time - (shows('quirk: older timestamps') ? random.pick([1, 2, 509]) : 0);
    return chain.mine(
      { timestamp, logs, claims: new Map() },
      shows('quirk: null rounds') ? random.between(1, 3) : 0,
    );
  }

  private writeMessage(body: FollowedBody, logIndex: number): void {
    const { world } = this;
    const depth = world.random.pick([1, 1, 2, 3, 8]);
    // Its own block's logs make a cycle half the time, which would soon hold every chain.
    const ownToo = world.random.chance(0.15);
    const truths = this.chains.flatMap(({ id, blocks }) =>
      blocks
        .slice(-depth)
        .flatMap((each) => (each && (ownToo || each.body !== body) ? claimsOn(id, each) : [])),
    );
    if (truths.length === 0) return;
    const truth = world.random.pick(truths);
    const lies: Partial<Claim>[] = [
      { chainId: 1 },
      { block: truth.block + 1 },
      { block: truth.block + 100 },
      { logIndex: truth.logIndex + 1 },
      { timestamp: truth.timestamp - 1 },
      { origin: INBOX },
      { payloadHash: `0x${word(7)}` },
    ];
    const claim = { ...truth, ...(world.strikes('false message') && world.random.pick(lies)) };
    const identifier = [claim.origin, claim.block, claim.logIndex, claim.timestamp, claim.chainId];
    body.claims.set(logIndex, claim);
    body.logs[logIndex] = {
      origin: INBOX,
      topics: [EXECUTING_MESSAGE, claim.payloadHash],
      data: `0x${identifier.map(word).join('')}`,
    };
  }
}

function claimsOn(chainId: number, { number: block, body: { timestamp, logs } }: FollowedBlock): Claim[] {
  return logs.flatMap((log, logIndex) => {
    const payloadHash = PAYLOAD_HASHES.get(log);
    return payloadHash ? [{ chainId, block, logIndex, timestamp, origin: log.origin, payloadHash }] : [];
  });
}
