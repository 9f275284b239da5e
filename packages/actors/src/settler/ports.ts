import type { SettledBlock } from './events';

/** This chain's durable blocks and batches. */
export interface SealedBlocks {
  /** The first index that is not both sealed and batched; null before block 0 and batch 0. */
  coveredTo(): number | null;
  genesis(): Promise<SettledBlock>;
  /** The newest sealed block that a signed batch covers, with the checkpoint of that batch or a later one. */
  newestCovered(): Promise<{ readonly block: SettledBlock; readonly checkpoint: string }>;
  /** The newest such block that also has an entry in the block log, and its quorum if the chain has witnesses. */
  newestLogged(): Promise<SettledBlock | null>;
  readonly log: LoggedBlocks;
}

/** The blocks that this chain's witnesses have vouched for. */
export interface WitnessedBlocks {
  /** It rises whenever either log has a quorum for a larger size. */
  progress(): number;
  /** The newest block whose entry and transactions both have a quorum, or null if there is none. */
  newest(): Promise<SettledBlock | null>;
}

/** The durable part of this chain's block log. */
export interface LoggedBlocks {
  size(): number;
  rootAt(size: number): Promise<string>;
  consistencyProof(from: number, to: number): Promise<string[]>;
}

/** A size and a root of a block log, as a contract has them. The root is hex without `0x`. */
export interface PostedLog {
  readonly size: number;
  readonly root: string;
}

export interface SettlementReceipt {
  readonly height: number;
  readonly blockHash: string;
  /** The transaction's `Posted` logs, each with the address that emitted it. */
  readonly posted: readonly (PostedLog & { readonly contract: string })[];
}

export interface SettlementBlock {
  readonly height: number;
  readonly hash: string;
  /** Null on a chain without EIP-1559. */
  readonly baseFee: bigint | null;
  readonly txHashes: readonly string[];
}

/** A transaction of no value from the account. With no `tip` it is a legacy one, whose gas price is `maxFee`. */
export interface PostTx {
  readonly chainId: number;
  readonly nonce: number;
  /** Null creates a contract. */
  readonly to: string | null;
  readonly data: string;
  readonly gas: bigint;
  readonly maxFee: bigint;
  readonly tip: bigint | null;
}

/**
 * An account and the EVM node that it posts through. Bytes are lowercase `0x` hex. Every call ends in bounded
 * time, and the message of its error is shown in status, so it holds no secret. Any answer may be stale or false.
 */
export interface SettlementChain {
  readonly address: string;
  chainId(): Promise<number>;
  /** Null if the node has no such block, or cannot yet resolve the tag. */
  block(which: number | 'latest' | 'safe' | 'finalized'): Promise<SettlementBlock | null>;
  /** The account's next nonce after the block at this height. */
  nonce(height: number): Promise<number>;
  balance(): Promise<bigint>;
  gasPrice(): Promise<bigint>;
  /** In wei a unit of gas. Null if the node has no method for it. */
  suggestedTip(): Promise<bigint | null>;
  estimateGas(tx: Pick<PostTx, 'to' | 'data'>): Promise<bigint>;
  receipt(txHash: string): Promise<SettlementReceipt | null>;
  /** The poster and the newest post after the block at this height. Null if no settlement contract is there. */
  contractAt(address: string, height: number): Promise<(PostedLog & { readonly poster: string }) | null>;
  sign(tx: PostTx): Promise<{ readonly hash: string; readonly raw: string }>;
  /** Resolves too if the node has the transaction already, or has seen its nonce spent. */
  send(raw: string): Promise<void>;
}

export interface EvmPorts {
  readonly chain: SettlementChain;
  /** The settlement contract's address. With null, posts go to the account itself. */
  readonly contract: string | null;
  /** Null accepts the chain of the first contact, and from then on no other. */
  readonly chainId: number | null;
  /** The least time between two posts. Null lets it grow with the posts that await finality. */
  readonly intervalMs: number | null;
  readonly pollMs: number;
  /** In wei a unit of gas. */
  readonly feeCap: bigint;
  readonly minTipGwei: number;
  /** The depth at which a post is final. Null leaves that to the node's tags. */
  readonly confirmations: number | null;
}

export interface SettlerPorts {
  readonly settlement:
    | { readonly kind: 'local'; readonly finalizeAfterMs: number }
    | { readonly kind: 'manual' }
    | { readonly kind: 'quorum' }
    | ({ readonly kind: 'evm' } & EvmPorts);
  readonly blocks: SealedBlocks;
  readonly witnessed: WitnessedBlocks;
  now(): number;
  /** Resolves once all that was recorded so far is durable. */
  durable(): Promise<void>;
  /** Called when what holds settlement changes, and with null when nothing does any more. */
  onTrouble(trouble: string | null): void;
}
