import type { Evidence, Json, ParametersOf, RouteName, Verifier } from '@pawl/protocol';
import type { AppPort, AppStorage, RecentState } from '../block-producer/app-port';
import type { ChainHost } from '../definition';
import type { LogName } from '../gatherer/events';
import type { InboxEntry } from '../inbox/settings';

export interface AnswerLimits {
  readonly maxBytes: number;
  /** For the whole answer, however steadily it comes. */
  readonly timeoutMs: number;
}

/** One node that a chain is copied from. Nothing that it says is believed. */
export interface SourcePort {
  readonly url: string;
  /** The body of a 200 to a GET of the chain's public API. It rejects beyond the limits, and at any other answer: with a `PawlError` at `not_yet`. */
  get<Name extends RouteName>(
    name: Name,
    values: ParametersOf<Name>,
    limits: AnswerLimits,
  ): Promise<Uint8Array>;
}

export interface OpenVersion extends AppPort {
  close(): void;
}

/** An app and its settings, under which the operator may have made blocks. */
export interface AppVersion {
  /** Null stands for blocks without an app. */
  readonly app:
    | (Pick<AppPort, 'identity' | 'hooks'> & {
        open(
          reads: { storage: AppStorage; recent: RecentState },
          hasSystemTxs: boolean,
        ): Promise<OpenVersion>;
      })
    | null;
  readonly params: Json;
  readonly inbox: readonly InboxEntry[];
}

/** One chain's evidence, kept outside the journal so that it can be handed on as it is. */
export interface EvidenceStore {
  /** Resolves with where it is kept, once it is durable. */
  save(evidence: Evidence): Promise<string>;
  /** What was saved, parsed and not checked. */
  list(): Promise<{ readonly file: string; readonly evidence: Evidence }[]>;
}

export interface MirrorPorts {
  readonly verifierKey: string;
  readonly key: Verifier;
  readonly sources: readonly SourcePort[];
  /** Empty if the mirror runs no app. */
  readonly versions: readonly AppVersion[];
  readonly evidence: EvidenceStore;
  readonly accept: readonly number[];
  /** The lowest `maxGas` under which a transaction may run out of gas. */
  readonly leastGas: number;
  /** The sizes up to which a lost operator may have signed another history than the one that was taken over. */
  readonly lostUpTo: Readonly<Record<LogName, number>>;
  readonly pollMs: number;
}

/** What an actor gets on a chain that the node mirrors. */
export interface MirrorHost<Settings = unknown> extends ChainHost<Settings> {
  readonly mirror: MirrorPorts;
}
