import type { EvmBlock, EvmLog } from '../head-tracker/events';

export type EvmTag = 'latest' | 'safe' | 'finalized';

export interface EvmHeader extends Omit<EvmBlock, 'logs'> {
  /** Their hashes, in order. */
  readonly transactions: readonly string[] | null;
  readonly bloom: string | null;
}

/** A log, with the place that the node gives it. */
export interface PlacedLog extends EvmLog {
  readonly blockHash: string;
  readonly txHash: string | null;
  readonly logIndex: number;
  readonly removed: boolean;
}

export interface EvmReceipt {
  readonly blockHash: string | null;
  readonly txHash: string | null;
  readonly bloom: string | null;
  readonly logs: readonly PlacedLog[];
}

/**
 * All that a chain-monitor knows of an EVM node. The answers are well-formed, in lowercase hex, and need not be true.
 * Each is null if the node does not know the block or the transaction, or cannot resolve the tag yet.
 * A field is null if the node leaves it out, and the checks that need that field are then skipped.
 */
export interface EvmReader {
  chainId(signal: AbortSignal): Promise<number>;
  header(at: number | EvmTag, signal: AbortSignal): Promise<EvmHeader | null>;
  headerByHash(blockHash: string, signal: AbortSignal): Promise<EvmHeader | null>;
  receipts(blockHash: string, signal: AbortSignal): Promise<readonly EvmReceipt[] | null>;
  receipt(txHash: string, signal: AbortSignal): Promise<EvmReceipt | null>;
  logs(blockHash: string, signal: AbortSignal): Promise<readonly PlacedLog[] | null>;
}

export type EvmFailure =
  /** No answer came. */
  | 'unreachable'
  /** The provider wants fewer calls. */
  | 'limited'
  /** The node says that no block was made at this height. */
  | 'nullRound'
  /** Any other error, or an answer that cannot be read. Another method may still work. */
  | 'refused';

/** A call to an EVM node failed. Operators see the message, so it must not hold the node's URL. */
export class EvmError extends Error {
  override readonly name: string = 'EvmError';

  constructor(
    message: string,
    readonly kind: EvmFailure,
    /** How long the provider asks to be left alone, if it says. */
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

/** For `catch`: gives the error back if the node itself turned the call down, and throws any other. */
export function refusalOf(error: unknown): EvmError {
  if (error instanceof EvmError && (error.kind === 'refused' || error.kind === 'nullRound')) return error;
  throw error;
}
