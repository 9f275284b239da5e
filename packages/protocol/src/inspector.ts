// What the inspector's page and its node say to each other. They ship together, so none of this is a public API.
import type { Json } from './json';
import type { WaitLevel } from './levels';
import type { Block, PendingBlock } from './schemas/blocks';
import type { ActorStatus, NodeStatus } from './schemas/status';
import type { Batch, Tx, TxState } from './schemas/txs';

export interface ChartTransition {
  readonly id: string;
  /** Its message, then its guard in brackets. */
  readonly label: string;
  /** Empty if the machine stays where it is. */
  readonly targets: readonly string[];
}

/** A state of a machine, with those inside it. The machine itself is the outermost. */
export interface ChartState {
  readonly id: string;
  readonly name: string;
  readonly initial: string | null;
  /** The I/O that runs while it is active. */
  readonly invokes: readonly string[];
  readonly transitions: readonly ChartTransition[];
  readonly states: readonly ChartState[];
}

export interface ActorOverview extends ActorStatus {
  readonly address: string;
  /** How long it has waited for one piece of I/O, once that is too long. */
  readonly stuckMs: number | null;
}

/** The messages that go from one actor to another. */
export interface Flow {
  readonly chain: string;
  /** Null for the node's clients. */
  readonly from: string | null;
  readonly to: string;
  readonly label: string;
  readonly perSecond: number;
}

/** One second of a node's work. */
export interface Sample {
  readonly time: number;
  readonly txsPerSecond: number;
  readonly eventsPerSecond: number;
  /** Null if nothing was committed. */
  readonly commitMs: { readonly median: number; readonly max: number } | null;
}

export interface Overview extends Omit<NodeStatus, 'actors'> {
  /** A stopped node's directory is open, so nothing will change. */
  readonly stopped: boolean;
  /** By kind of actor. */
  readonly eventTypes: Readonly<Record<string, readonly string[]>>;
  readonly actors: readonly ActorOverview[];
  readonly flows: readonly Flow[];
  readonly samples: readonly Sample[];
}

/** A message that an actor handled, or several alike in a row that caused nothing. */
export interface Step {
  readonly serial: number;
  readonly time: number;
  readonly message: string;
  readonly repeats: number;
  readonly crashed: boolean;
  /** The states that it entered, in order. */
  readonly entered: readonly string[];
  /** Only those that are durable. */
  readonly events: readonly { readonly offset: number; readonly type: string }[];
}

export interface ActorDetail {
  readonly address: string;
  readonly chart: ChartState;
  /** The ids of the active states. */
  readonly active: readonly string[];
  /** By transition id, how often a second it was taken of late. */
  readonly taken: Readonly<Record<string, number>>;
  readonly offset: number;
  readonly state: Json;
  /** Newest first. */
  readonly steps: readonly Step[];
}

export interface EventRow {
  readonly offset: number;
  readonly time: number;
  readonly chain: string;
  readonly actor: string;
  readonly type: string;
  readonly bytes: number;
  readonly summary: string;
}

export interface EventFilter {
  readonly chain?: string;
  readonly actor?: string;
  readonly type?: string;
}

/** Every matching event from `start` up to, and without, `end`, newest first. */
export interface EventPage {
  readonly events: readonly EventRow[];
  readonly start: number;
  readonly end: number;
}

/** The first bytes of something, in base64, and how many it has in all. */
export interface Excerpt {
  readonly name: string;
  /** If it is the body of a transaction. */
  readonly index?: number;
  readonly head: string;
  readonly bytes: number;
}

/** The node just after one event. */
export interface Moment {
  readonly row: EventRow;
  readonly fields: Json;
  readonly excerpts: readonly Excerpt[];
  /** The actor that recorded the event, and its state before. */
  readonly address: string;
  readonly before: Json;
  readonly states: Readonly<Record<string, Json>>;
}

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

export interface ChainDetail {
  readonly chain: NodeStatus['chains'][number];
  /** The newest blocks, and those at which a head stands. */
  readonly line: readonly LineBlock[];
  readonly pending: PendingBlock | null;
  /** Both newest first. */
  readonly blocks: readonly Block[];
  readonly batches: readonly Batch[];
  readonly samples: readonly Sample[];
}

export interface Journey {
  readonly chain: string;
  readonly tx: Tx;
  readonly state: TxState;
  /** The event that took it to each level that it has reached. */
  readonly reached: Partial<Record<WaitLevel, { readonly offset: number; readonly time: number }>>;
}
