import type {
  Batch,
  BatchPage,
  Block,
  BlockContents,
  ChainInfo,
  ExportReport,
  Heads,
  ItemError,
  Json,
} from '@pawl/protocol';
import type {
  LogPage,
  NodeStatus,
  Reloaded,
  PendingBlock,
  StatePage,
  StateValue,
  SubmitResult,
} from '@pawl/protocol';
import type {
  QueryArguments,
  QueryName,
  QueryResult,
  Receipt,
  ReceiptProof,
  StateProof,
  Tile,
  TimeIndex,
  TxPage,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
import type { ContractProof, SettlementReader } from './contract-proof';
import type { ExportOptions, WriteText } from './export';
import type {
  Abortable,
  BlockOptions,
  FollowOptions,
  PageOptions,
  ProveOptions,
  ProveStateOptions,
  ReceiptOptions,
  WaitOptions,
} from './options';
import type { InclusionProof, SignedCheckpoint } from './proofs';
import type { Body } from './submitter';
import type { VerifiedTx } from './verified-tx';

type Waiting = WaitOptions & { readonly wait: WaitLevel };

export interface StateOptions extends Abortable {
  readonly prefix?: string;
  readonly after?: string;
  readonly limit?: number;
  /** From the last key to the first. */
  readonly reverse?: boolean;
}

export interface LogOptions extends Omit<PageOptions, 'from'> {
  /** The first block, or the `next` of the page before. */
  readonly from?: LogPage['next'];
  readonly to?: number;
  readonly address?: string;
  readonly topic?: string;
}

/**
 * One chain of a node or cluster. What is not said to be verified is only the node's word. `App` types its queries.
 * Under a policy, whatever is verified is also witnessed, except for batches. So is a status of `safe` or `finalized`.
 */
export interface Chain<App = unknown> extends LogRoutes {
  /**
   * Resolves once the transaction is durable. Concurrent calls share requests, and keep their call order unless the
   * chain has a mempool. It waits while a mempool holds the transaction, and fails with `not_yet` if that drops it.
   */
  submit(body: Body, options: Waiting): Promise<SubmitResult & TxState>;
  submit(body: Body, options?: WaitOptions): Promise<SubmitResult>;
  /** Gives a result for each body, in order. One that is refused does not stop the others. */
  submitMany(bodies: readonly Body[], options: Waiting): Promise<((SubmitResult & TxState) | ItemError)[]>;
  submitMany(bodies: readonly Body[], options?: WaitOptions): Promise<(SubmitResult | ItemError)[]>;

  /** Verified: yields only what a signed batch covers, in order, from history on into the present. */
  follow(options?: FollowOptions): AsyncGenerator<VerifiedTx>;
  /** Verified, with their receipts and diffs. */
  followBlocks(options?: FollowOptions & BlockOptions): AsyncGenerator<Block & BlockContents>;
  /** Each receipt as soon as its transaction has executed, which is before any block signs it. */
  followReceipts(options?: ReceiptOptions): AsyncGenerator<Receipt>;
  followHeads(options?: Abortable): AsyncGenerator<Heads>;

  /** Verified against the chain's key alone, since witnesses do not cosign batches. */
  batch(number: number | 'latest', options?: Abortable): Promise<Batch>;
  /** Verified as `batch` is. */
  batches(options?: PageOptions): Promise<BatchPage>;
  /** Verified, with its receipts and diff. */
  block(number: number | 'latest', options?: BlockOptions): Promise<Block & BlockContents>;
  /** Verified. Fails with `not_yet` until the transaction is in a batch, or under a policy until it is witnessed. It waits for that only if given `timeoutMs`. */
  proof(id: string, options?: ProveOptions): Promise<InclusionProof>;
  /** Verified. Waits for a state root, and proves the key's value there. A null `value` proves that the key is absent. */
  proveState(key: string, options?: ProveStateOptions): Promise<StateProof>;
  /** Verified. Waits until the transaction's block is in the block log. The receipt's `reason` is always null, since no hash covers it. */
  proveReceipt(id: string, options?: ProveOptions): Promise<ReceiptProof>;
  /** Verified. Waits until the settlement contract covers the proof's block, and gives the arguments of its `verifyState`. */
  proofForContract(
    proof: StateProof,
    contract: SettlementReader,
    options?: ProveOptions,
  ): Promise<ContractProof>;
  /** Verified. Hands a range to `write` as JSON Lines, with the proofs that `verifyExport` needs. If it fails, discard what was written. */
  export(write: WriteText, options?: ExportOptions): Promise<ExportReport>;

  info(options?: Abortable): Promise<ChainInfo>;
  heads(options?: Abortable): Promise<Heads>;
  tx(id: string, options?: WaitOptions): Promise<TxState>;
  txs(options?: PageOptions): Promise<TxPage>;
  /** The first index that was signed at or after a time. A number is Unix milliseconds, and text is ISO 8601. */
  indexAt(time: Date | number | string, options?: Abortable): Promise<TimeIndex>;
  /** Null when no block is open. */
  pendingBlock(options?: BlockOptions): Promise<(PendingBlock & BlockContents) | null>;
  state(key: string, options?: Abortable): Promise<StateValue>;
  listState(options?: StateOptions): Promise<StatePage>;
  /** Runs one of the app's `queries`, on the state after all transactions below `executedTo`. */
  query<Name extends QueryName<App>>(
    name: Name,
    ...rest: QueryArguments<App, Name, [options?: Abortable]>
  ): Promise<{ readonly result: QueryResult<App, Name>; readonly executedTo: number }>;
  logs(options?: LogOptions): Promise<LogPage>;

  /** The log whose entry n is the hash of block n, and its state root if it has one. */
  readonly blockLog: LogRoutes;
  readonly node: NodeRoutes;
  readonly admin: AdminRoutes;
}

/** The routes of a signed log. A chain's own are those of its log of transactions. */
export interface LogRoutes {
  /** Verified, and proved to extend the checkpoint text `since`, if that is given. */
  checkpoint(options?: Abortable & { readonly since?: string }): Promise<SignedCheckpoint>;
  inclusionProof(index: number, size: number, options?: Abortable): Promise<readonly string[]>;
  consistencyProof(from: number, to: number, options?: Abortable): Promise<readonly string[]>;
  tile(tile: Tile, options?: Abortable): Promise<Uint8Array>;
}

/** The routes that belong to no chain. */
export interface NodeRoutes {
  chains(options?: Abortable): Promise<readonly ChainInfo[]>;
  status(options?: Abortable): Promise<NodeStatus>;
  /** False, with no back-off, if no node answers. */
  isHealthy(options?: Abortable): Promise<boolean>;
  /** With the role `leader`, also false on a node that takes no writes. */
  isReady(options?: Abortable & { readonly role?: 'leader' }): Promise<boolean>;
  /** In Prometheus's text format. */
  metrics(options?: Abortable): Promise<string>;
  openapi(options?: Abortable): Promise<Json>;
  /** A JSON-RPC 2.0 call. Its errors are answers, with codes of their own, and are not thrown. */
  rpc(method: string, params?: readonly Json[], options?: Abortable): Promise<RpcAnswer>;
}

export interface RpcAnswer {
  readonly result?: Json;
  readonly error?: { readonly code: number; readonly message: string };
}

/** The routes that need the admin token. */
export interface AdminRoutes {
  pause(options?: Abortable): Promise<void>;
  resume(options?: Abortable): Promise<void>;
  /** Resolves once all that was sequenced before it is batched and sealed. */
  flush(options?: Abortable): Promise<void>;
  /** Block numbers are for `manual` settlement. `confirm` lets a cluster change to its leader's kind of settlement. */
  settle(
    order: {
      readonly safe?: number;
      readonly finalized?: number;
      readonly confirm?: 'local' | 'manual' | 'evm' | 'quorum';
    },
    options?: Abortable,
  ): Promise<void>;
  /** Has the node read its config again. Of a cluster it reloads one member, so connect to each in turn. */
  reload(options?: Abortable): Promise<Reloaded>;
  /** Hands a cluster's lead to the member whose `advertise` is `to`, and resolves once that member takes writes. */
  transfer(to: string, options?: Abortable): Promise<void>;
  /** The bytes of an online backup of the whole node. It throws if the download breaks off. */
  backup(options?: Abortable): AsyncGenerator<Uint8Array>;
}
