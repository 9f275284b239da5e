import type { Json } from '../json';
import type { ActorStatus } from '../schemas/status';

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
