import { createHash } from 'node:crypto';
import { CROSS_L2_INBOX, EXECUTING_MESSAGE_TOPIC } from '@pawl/actors';
import type {
  Claim,
  EvmBlock,
  EvmHeader,
  EvmLog,
  EvmReader,
  EvmReceipt,
  EvmTag,
  PlacedLog,
} from '@pawl/actors';
import { keccak256 } from 'viem/utils';

export const word = (value: number | bigint): string => `0x${value.toString(16).padStart(64, '0')}`;

/** The log that the inbox emits for a claim. */
export function executingLog({ origin, block, logIndex, timestamp, chainId, payloadHash }: Claim): EvmLog {
  const words = [BigInt(origin), block, logIndex, timestamp, chainId].map((value) => word(value).slice(2));
  return {
    origin: CROSS_L2_INBOX,
    topics: [EXECUTING_MESSAGE_TOPIC, payloadHash],
    data: `0x${words.join('')}`,
  };
}

export function bloomOf(logs: readonly EvmLog[]): string {
  const bytes = Buffer.alloc(256);
  for (const item of logs.flatMap(({ origin, topics }) => [origin, ...topics])) {
    const hash = Buffer.from(keccak256(item as `0x${string}`, 'bytes'));
    for (const bit of [0, 2, 4].map((at) => hash.readUInt16BE(at) % 2048))
      bytes.writeUInt8(bytes.readUInt8(255 - (bit >> 3)) | (1 << (bit % 8)), 255 - (bit >> 3));
  }
  return `0x${bytes.toString('hex')}`;
}

/** Each log has a transaction of its own, whose hash begins like that of its block. */
const txHashOf = ({ hash }: EvmBlock, logIndex: number): string =>
  hash.slice(0, 58) + word(logIndex).slice(58);

function headerOf(block: EvmBlock | undefined): EvmHeader | null {
  if (!block) return null;
  const { logs, ...header } = block;
  return { ...header, transactions: logs.map((_, i) => txHashOf(block, i)), bloom: bloomOf(logs) };
}

function receiptsOf(block: EvmBlock | undefined): EvmReceipt[] | null {
  if (!block) return null;
  return block.logs.map((log, logIndex) => {
    const place = { blockHash: block.hash, txHash: txHashOf(block, logIndex) };
    return { ...place, bloom: bloomOf([log]), logs: [{ ...log, ...place, logIndex, removed: false }] };
  });
}

/** An EVM chain in memory, which does only what a test tells it to. */
export class FakeEvm implements EvmReader {
  /** By height, with a hole for each null round. */
  readonly blocks: EvmBlock[] = [];
  /** Null is a tag that the node cannot resolve. */
  tags: { safe: number | null; finalized: number | null } = { safe: 0, finalized: 0 };
  /** Also those that a reorg took away. */
  private readonly byHash = new Map<string, EvmBlock>();

  constructor(public id: number) {
    this.mine([], 1_700_000_000);
  }

  get tip(): EvmBlock {
    return this.blocks.at(-1) as EvmBlock;
  }

  mine(logs: readonly EvmLog[] = [], timestamp: number = this.tip.timestamp + 1, nullRounds = 0): EvmBlock {
    const hash = `0x${createHash('sha256').update(`${this.id} ${this.byHash.size}`).digest('hex')}`;
    const number = this.blocks.length + nullRounds;
    const block = { number, hash, parent: this.blocks.at(-1)?.hash ?? word(0), timestamp, logs };
    this.byHash.set(hash, block);
    return (this.blocks[number] = block);
  }

  mineEmpty(count: number): void {
    for (let i = 0; i < count; i++) this.mine();
  }

  /** Drops the blocks after `number`. */
  rewindTo(number: number): void {
    this.blocks.length = number + 1;
    const { safe, finalized } = this.tags;
    this.tags = { safe: safe && Math.min(safe, number), finalized: finalized && Math.min(finalized, number) };
  }

  async chainId(): Promise<number> {
    return this.id;
  }

  async header(at: number | EvmTag): Promise<EvmHeader | null> {
    return headerOf(
      at === 'latest' ? this.tip : this.blocks[typeof at === 'number' ? at : (this.tags[at] ?? -1)],
    );
  }

  async headerByHash(blockHash: string): Promise<EvmHeader | null> {
    return headerOf(this.byHash.get(blockHash));
  }

  async receipts(blockHash: string): Promise<readonly EvmReceipt[] | null> {
    return receiptsOf(this.byHash.get(blockHash));
  }

  async receipt(txHash: string): Promise<EvmReceipt | null> {
    const block = this.blocks.find((each) => each?.hash.startsWith(txHash.slice(0, 58)));
    return receiptsOf(block)?.find((receipt) => receipt.txHash === txHash) ?? null;
  }

  async logs(blockHash: string): Promise<readonly PlacedLog[] | null> {
    return receiptsOf(this.byHash.get(blockHash))?.flatMap(({ logs }) => logs) ?? null;
  }
}
