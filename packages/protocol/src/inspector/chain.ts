import type { WaitLevel } from '../levels';
import type { Block, PendingBlock, Receipt } from '../schemas/blocks';
import type { Heads, WitnessStanding } from '../schemas/status';
import type { Batch, TxState } from '../schemas/txs';
import type { Missing } from './journal';
import type { Sample } from './overview';

export interface BlockRef {
  readonly chain: string;
  readonly block: number;
}

export interface LineBlock {
  readonly number: number;
  /** Null on a followed chain. */
  readonly txs: number | null;
  /** The blocks of which it consumed a message. */
  readonly sources: readonly BlockRef[];
}

/** The transactions from `start` up to, and without, `end` have all that a level needs but one thing. */
export interface Wait {
  readonly level: WaitLevel;
  readonly start: number;
  readonly end: number;
  /** What they wait for, as a sentence. */
  readonly reason: string;
  /** The address of the actor that is to move them on. It may not run on this node. */
  readonly actor: string;
}

export interface ChainDetail {
  readonly heads: Heads;
  /** The newest blocks, and those at which a head stands. */
  readonly line: readonly LineBlock[];
  readonly pending: PendingBlock | null;
  readonly waits: readonly Wait[];
  /** Both newest first. */
  readonly blocks: readonly Block[];
  readonly batches: readonly Batch[];
  readonly samples: readonly Sample[];
}

/** One transaction, as far as it can be read. */
export interface Journey {
  readonly chain: string;
  readonly index: number;
  readonly id: string;
  /** Base64. */
  readonly body: string | Missing;
  /** What it is for, as a sentence, if the node itself made it. */
  readonly purpose: string | null;
  readonly status: TxState['status'];
  readonly batch: number | null;
  readonly block: number | null;
  readonly receipt: Receipt | Missing | null;
  /** The event that took it to each level that it has reached. */
  readonly reached: Partial<Record<WaitLevel, Milestone | Missing>>;
  readonly waits: readonly Wait[];
}

export interface Milestone {
  readonly offset: number;
  readonly time: number;
}

export interface RootPage {
  /** Null on a stopped node, and on a mirror, whose roots are its operator's. */
  readonly isEnabled: boolean | null;
  /** The number of the first block that the block log's checkpoint does not cover. */
  readonly loggedTo: number;
  /** Newest first. */
  readonly roots: readonly { readonly block: number; readonly root: string; readonly time: number }[];
  /** The `below` of the next page. Null on the last. */
  readonly next: number | null;
}

export interface WitnessedLog {
  readonly log: 'txs' | 'blocks';
  /** The size of the newest checkpoint that the chain has signed. */
  readonly signed: number;
  /** The newest that has a quorum. */
  readonly witnessed: { readonly size: number; readonly checkpoint: string } | null;
}

export interface Witnessing {
  /** The policy's quorum in words. Null without a policy. */
  readonly quorum: string | null;
  readonly logs: readonly WitnessedLog[];
  readonly witnesses: readonly WitnessStanding[];
}
