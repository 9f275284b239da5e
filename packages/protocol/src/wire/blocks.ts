import type { Json } from './json';

/** The block that is still taking transactions. */
export interface PendingBlock {
  readonly number: number;
  readonly start: number;
  readonly end: number;
  readonly timestamp: number;
}

/** A signed statement of what the transactions from `start` up to, and without, `end` did. */
export interface Block extends PendingBlock {
  readonly parent: string;
  readonly chainHash: string;
  readonly receiptsRoot: string;
  readonly stateHash: string;
  readonly configHash: string;
  readonly hash: string;
  readonly signature: string;
}

/** What a block carries when asked for it. */
export interface BlockContents {
  readonly receipts?: readonly Receipt[];
  readonly diff?: Diff;
}

/** The rules under which a block opened. */
export interface BlockConfig {
  readonly app: { readonly name: string; readonly version: string } | null;
  readonly params: Json;
  readonly maxTxs: number;
  readonly maxBytes: number;
  readonly maxGas: number;
}

export const REVERT_CODES = ['app', 'gas', 'limit', 'timeout', 'not_yet', 'no_such_log'] as const;
export type RevertCode = (typeof REVERT_CODES)[number];

export interface Receipt {
  readonly index: number;
  readonly id: string;
  readonly outcome: 'succeeded' | 'reverted';
  readonly code: RevertCode | null;
  /** Free text, which no hash covers. */
  readonly reason: string | null;
  readonly output: Json;
  readonly gasUsed: number;
  readonly logs: readonly Log[];
  readonly consumed: readonly Consumed[];
}

export interface Log {
  /** Counts through the block. */
  readonly logIndex: number;
  readonly topic: string;
  readonly data: Json;
}

/** Another chain's log on which a transaction depends. */
export interface Consumed {
  readonly chain: string;
  readonly block: number;
  readonly logIndex: number;
  readonly hash: string;
}

/** Each key that a block wrote, with its last value, or null if it was deleted. */
export type Diff = Readonly<Record<string, Json>>;

export interface StateEntry {
  readonly key: string;
  readonly value: Json;
}

export interface StateValue extends StateEntry {
  /** The value holds after all transactions below this index. */
  readonly executedTo: number;
}

export interface StatePage {
  readonly entries: readonly StateEntry[];
  /** The `after` of the next page, or null on the last. */
  readonly next: string | null;
  readonly executedTo: number;
}

export interface SequencedLogEntry extends Log {
  readonly block: number;
}

/** A log of an EVM chain, in lowercase `0x` hex. */
export interface FollowedLogEntry {
  readonly block: number;
  readonly logIndex: number;
  readonly origin: string;
  readonly topics: readonly string[];
  readonly data: string;
}

export type LogEntry = SequencedLogEntry | FollowedLogEntry;

export interface LogPage {
  readonly logs: readonly LogEntry[];
  /** The `from` of the next page: a block, or `BLOCK:LOG_INDEX` inside one that is too large for a page. */
  readonly next: number | string;
}
