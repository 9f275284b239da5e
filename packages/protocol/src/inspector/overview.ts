import type { PendingBlock } from '../schemas/blocks';
import type { NodeStatus } from '../schemas/status';
import type { ActorOverview, Flow } from './actors';

/** One second of a node's work. */
export interface Sample {
  readonly time: number;
  readonly txsPerSecond: number;
  readonly eventsPerSecond: number;
  /** Null if nothing was committed. */
  readonly commitMs: { readonly median: number; readonly max: number } | null;
}

export type ChainOverview = NodeStatus['chains'][number] & {
  readonly pending: PendingBlock | null;
  /** Its number. */
  readonly lastBatch: number | null;
  /** It has a state root, or is to get one. */
  readonly hasRoots: boolean;
  /** A stopped node's directory does not say. */
  readonly isRetired: boolean;
  /** The journal holds a copy of another node's chain. Unlike `mirrored`, this is also known of a stopped node. */
  readonly isCopy: boolean;
  /** Null unless the node would take a transaction now. A shell would find the submit token in `tokenVariable`. */
  readonly submit: { readonly tokenVariable: string | null } | null;
};

export interface Overview extends Omit<NodeStatus, 'actors' | 'chains'> {
  /** A stopped node's directory is open, so nothing will change. */
  readonly stopped: boolean;
  readonly chains: readonly ChainOverview[];
  /** By kind of actor. */
  readonly eventTypes: Readonly<Record<string, readonly string[]>>;
  readonly actors: readonly ActorOverview[];
  readonly flows: readonly Flow[];
  readonly samples: readonly Sample[];
}
