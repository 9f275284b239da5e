// What a node offers to the server and to a program that embeds it. Every answer is durable.
import type { Batch, BatchPage, Block, BlockContents, ChainInfo, Heads, ItemError } from '@pawl/protocol';
import type { LogPage, PendingBlock, StatePage, StateValue, SubmitResult, TxPage } from '@pawl/protocol';
import type { QueryAnswer, ReceiptProof, StateProof, TimeIndex, TxState, WaitLevel } from '@pawl/protocol';

export interface WaitOptions {
  /** Answer once this is reached, or else after `timeoutMs` with the status so far. */
  readonly wait?: WaitLevel;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface PageOptions {
  readonly from?: number;
  readonly limit?: number;
}

/** A string stands for its UTF-8. */
export type Body = Uint8Array | string;

/** With `wait`, a result also says how far its transaction has come. */
export type Submitted = SubmitResult & Partial<TxState>;

export interface CheckpointOptions {
  /** Use the newest checkpoint that has a quorum of cosignatures. It fails with `not_yet` while none will do. */
  readonly witnessed?: boolean;
}

export interface OrderQueries {
  txs(options?: PageOptions): Promise<TxPage>;
  tx(id: string, options?: WaitOptions): Promise<TxState>;
  /** A C2SP `tlog-proof`. */
  proof(id: string, options?: CheckpointOptions): Promise<string>;
  batch(number: number | 'latest'): Promise<Batch>;
  batches(options?: PageOptions): Promise<BatchPage>;
  /** The first index that was signed at or after a time. A number is Unix milliseconds, and text is ISO 8601. */
  indexAt(time: Date | number | string): Promise<TimeIndex>;
  checkpoint(options?: CheckpointOptions): Promise<string>;
  inclusionProof(index: number, size: number): Promise<string[]>;
  consistencyProof(from: number, to: number): Promise<string[]>;
}

export interface BlockOptions {
  readonly receipts?: boolean;
  readonly diff?: boolean;
  /** The app's name and version, and the block's limits. */
  readonly config?: boolean;
}

export interface BlockQueries {
  block(number: number | 'latest', options?: BlockOptions): Promise<Block & BlockContents>;
  pendingBlock(options?: BlockOptions): Promise<PendingBlock & BlockContents>;
  state(key: string): Promise<StateValue>;
  listState(options?: {
    readonly prefix?: string;
    readonly after?: string;
    readonly limit?: number;
    readonly reverse?: boolean;
  }): Promise<StatePage>;
}

export interface BlockLogQueries {
  blockLogCheckpoint(options?: CheckpointOptions): Promise<string>;
  blockLogInclusionProof(block: number, size: number): Promise<string[]>;
  blockLogConsistencyProof(from: number, to: number): Promise<string[]>;
  /** Fails with `not_yet` until the transaction's block is in the block log. */
  receiptProof(id: string, options?: CheckpointOptions): Promise<ReceiptProof>;
}

export interface StateProofQueries {
  /** At the newest state root. It fails with `not_yet` while there is none, and `not_found` without `stateRoots`. */
  stateProof(key: string): Promise<StateProof>;
}

export interface LogFilter extends Omit<PageOptions, 'from'> {
  /** The first block, or the `next` of the page before. */
  readonly from?: LogPage['next'];
  /** The first block that is left out. */
  readonly to?: number;
  readonly address?: string;
  readonly topic?: string;
}

export interface HeadQueries {
  heads(): Promise<Heads>;
  logs(filter?: LogFilter): Promise<LogPage>;
}

export interface ChainCommands {
  submit(body: Body, options?: WaitOptions): Promise<Submitted>;
  /** Each has its own result, in order. Without a mempool, the new ones get consecutive indexes. */
  submitMany(bodies: readonly Body[], options?: WaitOptions): Promise<(Submitted | ItemError)[]>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Resolves once all that was sequenced before the call is batched and sealed. */
  flush(): Promise<void>;
  /** Block numbers are for `manual` settlement. `confirm` lets a cluster change to the settlement in this node's config. */
  settle(order: {
    readonly safe?: number;
    readonly finalized?: number;
    readonly confirm?: 'local' | 'manual' | 'evm' | 'quorum';
  }): Promise<void>;
}

/** One chain of a node. What cannot be served is thrown as a `PawlError`. */
export interface NodeChain
  extends OrderQueries, BlockQueries, BlockLogQueries, StateProofQueries, HeadQueries, ChainCommands {
  readonly name: string;
  info(): Promise<ChainInfo>;
  /** Runs one of the app's `queries` on the durable state. `args` is `{}` unless given. */
  query(name: string, args?: unknown): Promise<QueryAnswer>;
}
