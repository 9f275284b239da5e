import { createHash } from 'node:crypto';
import { CROSS_L2_INBOX, EXECUTING_MESSAGE_TOPIC } from '@pawl/actors';
import type { Claim, EvmBlock, EvmHeader, EvmLog, EvmReader, EvmTag } from '@pawl/actors';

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

/** An EVM chain in memory, which does only what a test tells it to. */
export class FakeEvm implements EvmReader {
  readonly blocks: EvmBlock[] = [];
  /** Null is a tag that the node cannot resolve. */
  tags: { safe: number | null; finalized: number | null } = { safe: 0, finalized: 0 };
  private mined = 0;

  constructor(public id: number) {
    this.mine([], 1_700_000_000);
  }

  get tip(): EvmBlock {
    return this.blocks.at(-1) as EvmBlock;
  }

  mine(logs: readonly EvmLog[] = [], timestamp: number = this.tip.timestamp + 1): EvmBlock {
    const hash = `0x${createHash('sha256').update(`${this.id} ${this.mined++}`).digest('hex')}`;
    this.blocks.push({
      number: this.blocks.length,
      hash,
      parent: this.blocks.at(-1)?.hash ?? word(0),
      timestamp,
      logs,
    });
    return this.tip;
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
    const block =
      at === 'latest' ? this.tip : this.blocks[typeof at === 'number' ? at : (this.tags[at] ?? -1)];
    if (!block) return null;
    const { logs, ...header } = block;
    return { ...header, hasLogs: logs.length > 0 };
  }

  async logs(blockHash: string): Promise<readonly EvmLog[] | null> {
    return this.blocks.findLast(({ hash }) => hash === blockHash)?.logs ?? null;
  }
}
