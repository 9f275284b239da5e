import { hash } from 'node:crypto';
import type { EvmTag } from '@pawl/actors';
import { injected } from '../faults';
import type { Life } from '../life';
import type { World } from '../world';
import type { Quirk } from './faults';

export interface MinedBlock<Body> {
  readonly number: number;
  readonly hash: string;
  readonly parent: MinedBlock<Body> | null;
  readonly body: Body;
}

const SLOW_RPC_MS = 400;

/** An honest EVM chain: it reorganises, its safe tag falls back with that, and what it has finalized stays. */
export class EvmChain<Body> {
  /** The blocks that are on the chain now, by height. A null round leaves a hole. */
  readonly blocks: (MinedBlock<Body> | undefined)[] = [];
  /** Every block that was ever mined. */
  readonly byHash = new Map<string, MinedBlock<Body>>();
  /** The hashes of those that were ever at or below the safe tag. */
  readonly everSafe = new Set<string>();
  safe = 0;
  finalized = 0;

  constructor(
    private readonly world: World,
    readonly name: string,
    readonly id: number,
    genesis: Body,
    readonly quirks: ReadonlySet<Quirk> = new Set(),
  ) {
    this.everSafe.add(this.mine(genesis).hash);
  }

  get tip(): MinedBlock<Body> {
    return this.blocks.at(-1) as MinedBlock<Body>;
  }

  /** The last block at or below a height. */
  upTo(height: number): MinedBlock<Body> {
    return this.blocks.slice(0, Math.max(0, height) + 1).findLast((block) => block) as MinedBlock<Body>;
  }

  mine(body: Body, nullRounds = 0): MinedBlock<Body> {
    const block = this.create(this.blocks.length + nullRounds, this.blocks.at(-1) ?? null, body);
    return (this.blocks[block.number] = block);
  }

  /** A block that lost the race for a height. */
  mineUncle({ number, parent }: MinedBlock<Body>, body: Body): MinedBlock<Body> {
    return this.create(number, parent, body);
  }

  /** Takes some unfinalized blocks off the chain, and returns them. */
  reorganise(): MinedBlock<Body>[] {
    const kept = this.upTo(this.world.random.between(this.finalized, this.tip.number - 1)).number;
    this.world.note('evm', `${this.name} goes back to block ${kept}`);
    this.safe = Math.min(this.safe, kept);
    return this.blocks.splice(kept + 1).filter((block) => block !== undefined);
  }

  /** Each tag moves up to the last block that is at least this many heights behind. */
  moveTags(safeLag: number, finalizedLag: number): void {
    const behind = (lag: number): number => this.upTo(this.tip.number - lag).number;
    this.safe = Math.max(this.safe, behind(safeLag));
    this.finalized = Math.max(this.finalized, Math.min(this.safe, behind(finalizedLag)));
    for (const block of this.blocks.slice(0, this.safe + 1)) if (block) this.everSafe.add(block.hash);
  }

  /** One call to a node of this chain. `answer` gets the height that this node has reached. */
  async call<T>(life: Life, method: string, answer: (height: number) => T): Promise<T> {
    const { world } = this;
    const where = `${this.name} ${method}`;
    const slowly = (): Promise<void> => life.wait(world.random.fraction() * SLOW_RPC_MS);
    await life.wait(world.random.fraction() * 5);
    const lag = world.strikes('RPC behind', where) ? world.random.between(1, 3) : 0;
    const result = answer(Math.max(0, this.tip.number - lag));
    // After the node has acted, so that an answer can be out of date, or lost.
    if (world.strikes('slow RPC', where)) await slowly();
    if (world.strikes('RPC error', where)) throw injected('RPC error');
    return result;
  }

  blockAt(at: number | EvmTag, height: number): MinedBlock<Body> | null {
    if (at === 'latest') return this.upTo(height);
    if (typeof at === 'number') return at <= height ? (this.blocks[at] ?? null) : null;
    if (this.world.strikes('RPC without an answer', `${this.name} ${at}`)) return null;
    return this.upTo(Math.min(this[at], height));
  }

  private create(number: number, parent: MinedBlock<Body> | null, body: Body): MinedBlock<Body> {
    const block = { number, hash: `0x${hash('sha256', `${this.id} ${this.byHash.size}`)}`, parent, body };
    this.byHash.set(block.hash, block);
    return block;
  }
}
