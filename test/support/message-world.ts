// Random chains that send each other messages, and the cross heads that they should have, from scratch.
import { createHash } from 'node:crypto';
import { payloadOf, type Claim, type EvmBlock, type EvmLog } from '@pawl/actors';
import { keccak256 } from 'viem/utils';
import { executingLog, FakeEvm, word } from './fake-evm';

const ORIGIN = `0x${'ab'.repeat(20)}`;
const PLAIN: EvmLog = { origin: ORIGIN, topics: [word(1)], data: '0x01' };
const WEEK = 604_800;
/** Blocks up to this one exist before anything follows them. */
export const ANCHOR = 2;

/** Stands for an executing message while a round's other logs are chosen. */
const BLANK: EvmLog = { ...PLAIN };
const hashes = new Map<string, string>();

/** Keccak-256, remembered: it would be most of what a random world costs. */
export function hashPayload(payload: string): string {
  const hash = hashes.get(payload) ?? keccak256(payload as `0x${string}`);
  hashes.set(payload, hash);
  return hash;
}

const hashOf = (log: EvmLog): string => hashPayload(payloadOf(log));

/** What the oracle needs of a chain. */
export interface SeenChain {
  readonly id: number;
  readonly blocks: readonly EvmBlock[];
}

export class MessageWorld {
  readonly chains: FakeEvm[];
  private readonly claims = new WeakMap<EvmLog, Claim>();
  private time: number;
  private draws = 0;

  constructor(private readonly seed: number) {
    this.chains = Array.from({ length: 2 + this.below(3) }, (_, i) => new FakeEvm(901 + i));
    for (const chain of this.chains) {
      for (let i = 0; i < ANCHOR; i++) chain.mine([PLAIN]);
      chain.tags = { safe: ANCHOR, finalized: ANCHOR };
    }
    this.time = this.pick(this.chains).tip.timestamp;
  }

  /** A seeded whole number from 0 up to, and without, `bound`. */
  below(bound: number): number {
    return createHash('sha256').update(`${this.seed} ${this.draws++}`).digest().readUInt32BE() % bound;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  /** Some chains mine a block each, all with one timestamp, so that they can point at each other. */
  mineRound(): void {
    this.time += this.below(100) === 0 ? WEEK - 1 : this.below(2);
    const miners = this.chains.filter(() => this.below(3) > 0);
    const drafts = miners.map((chain) => {
      const logs = Array.from({ length: this.below(4) }, () => this.pick([PLAIN, BLANK]));
      chain.mine(logs, this.time);
      return logs;
    });
    for (const logs of drafts)
      for (const [i, log] of logs.entries()) if (log === BLANK) logs[i] = this.message();
  }

  /** The oracle: at one level, drop every block with a message that breaks a rule, until none does. */
  crossHeads(chains: readonly SeenChain[], local: readonly number[]): number[] {
    const heads = [...local];
    for (;;) {
      const edges = new Map<string, string[]>();
      const messages: { chain: number; block: number; node: string; valid: boolean }[] = [];
      for (const [chain, { blocks }] of chains.entries()) {
        let previous: string[] = [];
        for (const { number: block, timestamp, logs } of blocks.slice(ANCHOR + 1, (heads[chain] ?? 0) + 1)) {
          for (const [logIndex, log] of logs.entries()) {
            const node = `${chain} ${block} ${logIndex}`;
            const claim = this.claims.get(log);
            edges.set(node, previous);
            if (claim) {
              const from = chains.findIndex(({ id }) => id === claim.chainId);
              const valid =
                claim.block <= (heads[from] ?? -1) &&
                matches(claim, chains[from]?.blocks[claim.block], timestamp);
              if (valid) edges.set(node, [...previous, `${from} ${claim.block} ${claim.logIndex}`]);
              messages.push({ chain, block, node, valid });
            }
            previous = [node];
          }
        }
      }
      const broken = messages.filter(({ node, valid }) => !valid || isOnCycle(edges, node));
      if (broken.length === 0) return heads;
      for (const { chain, block } of broken) heads[chain] = Math.min(heads[chain] ?? 0, block - 1);
    }
  }

  /** Mostly a true claim about a recent log. */
  private message(): EvmLog {
    const sources = this.chains.flatMap(({ id, blocks }) =>
      blocks.slice(this.below(2) === 0 ? -1 : -4).flatMap(({ number, timestamp, logs }) =>
        logs.flatMap((log, logIndex) =>
          log === BLANK
            ? []
            : [
                {
                  origin: log.origin,
                  block: number,
                  logIndex,
                  timestamp,
                  chainId: id,
                  payloadHash: hashOf(log),
                },
              ],
        ),
      ),
    );
    if (sources.length === 0) return PLAIN;
    const truth = this.pick(sources);
    const lies: Partial<Claim>[] = [
      { origin: `0x${'cd'.repeat(20)}` },
      { block: truth.block + 1 },
      { logIndex: truth.logIndex + 1 },
      { timestamp: truth.timestamp - 1 },
      { chainId: truth.chainId + 1 },
      { payloadHash: word(7) },
    ];
    const claim = { ...truth, ...lies[this.below(100)] };
    const log = executingLog(claim);
    this.claims.set(log, claim);
    return log;
  }
}

function matches(claim: Claim, source: EvmBlock | undefined, executedAt: number): boolean {
  const log = source?.logs[claim.logIndex];
  return (
    log?.origin === claim.origin &&
    hashOf(log) === claim.payloadHash &&
    source?.timestamp === claim.timestamp &&
    claim.timestamp <= executedAt &&
    executedAt <= claim.timestamp + WEEK
  );
}

function isOnCycle(edges: ReadonlyMap<string, readonly string[]>, node: string): boolean {
  const reached = new Set(edges.get(node));
  for (const each of reached) for (const next of edges.get(each) ?? []) reached.add(next);
  return reached.has(node);
}
