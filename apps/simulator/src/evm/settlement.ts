import { hash } from 'node:crypto';
import { EvmError, type SettlementChain, type SettlementReceipt } from '@pawl/actors';
import type { TreeHead } from '@pawl/protocol';
import { INJECTED, injected } from '../faults';
import type { Life } from '../life';
import type { World } from '../world';
import { EvmChain } from './chain';
import { contractPostIn, NOTHING_POSTED, takes, type ContractPost } from './contract';
import { SETTLEMENT_QUIRKS, type SettlementQuirk } from './faults';

/** A commitment to a block, as anyone who watches the settlement chain would read it. */
export interface Post {
  readonly block: number;
  readonly blockHash: string;
  readonly checkpoint: string;
}

interface Transaction {
  readonly post: Post | ContractPost;
  readonly hash: string;
  readonly nonce: number;
  readonly maxFee: bigint;
  readonly tip: bigint;
}

interface Body {
  readonly baseFee: bigint;
  readonly tx: Transaction | null;
  readonly reverted?: boolean;
}

/** A block is always finalized by the time that it is this deep. */
export const SETTLEMENT_DEPTH = 5;

const GWEI = 1_000_000_000n;
const CALLDATA = /^0x7061776c01(.{16})(.{64})(.*)$/;

/** An EVM chain with one account, whose pool forgets, outprices and replaces transactions. */
export class SettlementNetwork {
  private readonly chain: EvmChain<Body>;
  private readonly signed = new Map<string, Transaction>();
  /** By nonce. */
  private readonly pool = new Map<number, Transaction>();
  /** Nodes keep the receipts of blocks that are gone. */
  private readonly receipts = new Map<string, SettlementReceipt>();
  private everSafe = 0;
  private readonly quirks: ReadonlySet<SettlementQuirk>;

  constructor(
    private readonly world: World,
    private readonly settled: string,
  ) {
    this.chain = new EvmChain<Body>(world, `${settled}'s L1`, 1, { baseFee: GWEI, tx: null });
    this.quirks = new Set(SETTLEMENT_QUIRKS.filter(() => world.random.chance(0.4)));
  }

  /** The highest blocks whose posts were ever at or below each tag. */
  get vouched(): { safe: number; finalized: number } {
    return { safe: this.everSafe, finalized: this.postedBy(this.chain.finalized) };
  }

  /** The newest post that a contract has taken. */
  heldBy(address: string, height = this.chain.tip.number): TreeHead {
    const posts = this.takenBy(height).filter((post) => 'contract' in post);
    return posts.findLast(({ contract }) => contract === address) ?? NOTHING_POSTED;
  }

  mine(): void {
    const { world, chain, pool } = this;
    if (chain.tip.number > chain.finalized && world.strikes('settlement reorg', chain.name)) {
      const { number } = chain.tip;
      for (const { body } of chain.reorganise()) if (body.tx) pool.set(body.tx.nonce, body.tx);
      while (chain.tip.number < number) chain.mine({ baseFee: GWEI, tx: null }, this.nullRounds());
    }
    const nonce = this.nonceAfter(chain.tip.number);
    if (pool.has(nonce) && world.strikes('post dropped from the pool', chain.name)) pool.delete(nonce);
    const eased = chain.tip.body.baseFee / 2n || GWEI;
    const baseFee = world.strikes('settlement fee spike', chain.name)
      ? 32n * GWEI
      : eased < GWEI
        ? GWEI
        : eased;
    const offered = pool.get(nonce);
    const tx = offered && offered.maxFee >= baseFee ? offered : null;
    const call = tx && 'contract' in tx.post ? tx.post : null;
    // The fault stands for an owner who replaces the poster, and then thinks better of it.
    const reverted =
      call !== null &&
      (!takes(this.heldBy(call.contract), call) || world.strikes('contract refuses a post', chain.name));
    const block = chain.mine({ baseFee, tx, reverted }, this.nullRounds());
    if (tx) {
      pool.delete(nonce);
      this.receipts.set(tx.hash, {
        height: block.number,
        blockHash: block.hash,
        posted: call && !reverted ? [call] : [],
      });
      const what = `${reverted ? 'reverts' : 'mines'} the post of block ${blockOf(tx.post)}`;
      world.note('evm', `${chain.name} ${what} in its block ${block.number}`);
    }
    chain.moveTags(world.random.between(0, 1), world.stormy ? world.random.between(3, SETTLEMENT_DEPTH) : 1);
    this.everSafe = Math.max(this.everSafe, this.postedBy(chain.safe));
  }

  /** `onPost` hears of each post that leaves the process. */
  account(life: Life, onPost: (post: Post | ContractPost) => void): SettlementChain {
    const { chain, signed } = this;
    // Where the pool demands a tip, only `suggestedTip` tells of it. Elsewhere the node lacks that method.
    const demandsTip = this.quirks.has('quirk: pool demands a tip');
    const address = `0x${hash('sha1', this.settled)}`;
    return {
      address,
      chainId: async () => chain.id,
      balance: async () => GWEI * GWEI,
      estimateGas: ({ to, data }) =>
        chain.call(life, 'estimateGas', (height) => {
          if (to && to !== address && !takes(this.heldBy(to, height), contractPostIn(to, data)))
            throw new EvmError(`${INJECTED} revert`, 'refused');
          return 50_000n;
        }),
      contractAt: (contract, at) =>
        chain.call(life, 'contractAt', (height) => {
          if (at > height) throw injected('state that the node lacks');
          return { ...this.heldBy(contract, at), poster: address };
        }),
      gasPrice: () => chain.call(life, 'gasPrice', () => chain.tip.body.baseFee + (demandsTip ? 0n : GWEI)),
      suggestedTip: () => chain.call(life, 'suggestedTip', () => (demandsTip ? GWEI : null)),
      nonce: (at) => chain.call(life, 'nonce', (height) => this.nonceAfter(Math.min(at, height))),
      block: (at) =>
        chain.call(life, 'block', (height) => {
          if ((at === 'safe' || at === 'finalized') && this.world.strikes('RPC fails a tag', chain.name))
            throw injected('tag that cannot be read');
          const block = chain.blockAt(at, height);
          if (!block) return null;
          const { baseFee, tx } = block.body;
          return { height: block.number, hash: block.hash, baseFee, txHashes: tx ? [tx.hash] : [] };
        }),
      receipt: (txHash) =>
        chain.call(life, 'receipt', (height) => {
          const receipt = this.receipts.get(txHash);
          return receipt && receipt.height <= height ? receipt : null;
        }),
      async sign({ nonce, to, data, maxFee, tip }) {
        const txHash = `0x${hash('sha256', `${nonce} ${to} ${data} ${maxFee} ${tip}`)}`;
        const post = to && to !== address ? contractPostIn(to, data) : postIn(data);
        signed.set(txHash, { post, hash: txHash, nonce, maxFee, tip: tip ?? 0n });
        return { hash: txHash, raw: txHash };
      },
      send: async (raw) => {
        const tx = signed.get(raw) as Transaction;
        onPost(tx.post);
        await chain.call(life, 'send', () => this.offer(tx));
      },
    };
  }

  private has(quirk: SettlementQuirk): boolean {
    if (this.quirks.has(quirk)) this.world.reach(quirk);
    return this.quirks.has(quirk);
  }

  private nullRounds(): number {
    return this.world.random.chance(0.2) && this.has('quirk: null rounds among posts') ? 1 : 0;
  }

  private offer(tx: Transaction): void {
    if (this.has('quirk: pool demands a tip') && tx.tip < GWEI) return;
    const rival = this.pool.get(tx.nonce);
    if (tx.nonce < this.nonceAfter(this.chain.tip.number) || rival?.hash === tx.hash) return;
    if (rival && tx.maxFee * 10n < rival.maxFee * 11n) throw new Error('replacement transaction underpriced');
    this.pool.set(tx.nonce, tx);
  }

  private minedBy(height: number): Transaction[] {
    return this.chain.blocks.slice(0, height + 1).flatMap((block) => block?.body.tx ?? []);
  }

  private nonceAfter(height: number): number {
    return this.minedBy(height).length;
  }

  private takenBy(height: number): (Post | ContractPost)[] {
    const blocks = this.chain.blocks.slice(0, height + 1);
    return blocks.flatMap((block) => (block?.body.tx && !block.body.reverted ? block.body.tx.post : []));
  }

  private postedBy(height: number): number {
    return Math.max(0, ...this.takenBy(height).map(blockOf));
  }
}

function blockOf(post: Post | ContractPost): number {
  return 'contract' in post ? post.size - 1 : post.block;
}

function postIn(calldata: string): Post {
  const [, number = '', blockHash = '', text = ''] = CALLDATA.exec(calldata) ?? [];
  return { block: Number.parseInt(number, 16), blockHash, checkpoint: Buffer.from(text, 'hex').toString() };
}
