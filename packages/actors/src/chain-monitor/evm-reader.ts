import type { EvmBlock, EvmLog } from '../head-tracker/events';

export type EvmTag = 'latest' | 'safe' | 'finalized';

export interface EvmHeader extends Omit<EvmBlock, 'logs'> {
  /** Its bloom filter is not zero. */
  readonly hasLogs: boolean;
}

/**
 * All that a chain-monitor knows of an EVM node. The answers are well-formed, in lowercase hex, and need not be true.
 * The message of a rejection is shown to operators, so it must not hold the node's URL.
 */
export interface EvmReader {
  chainId(signal: AbortSignal): Promise<number>;
  /** Null if the node has no such block, or cannot resolve the tag. */
  header(at: number | EvmTag, signal: AbortSignal): Promise<EvmHeader | null>;
  /** Every log of a block, in order. Null if the node does not know the block. */
  logs(blockHash: string, signal: AbortSignal): Promise<readonly EvmLog[] | null>;
}
