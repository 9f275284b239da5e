// What the inspector's page and its node say to each other. They ship together, so none of this is a public API.
import type { StateValue } from '../schemas/blocks';
import type { ActorDetail } from './actors';
import type { ChainDetail, Journey, RootPage, Witnessing } from './chain';
import type { ArchiveFile, EventFilter, EventPage, Missing, Moment } from './journal';
import type { Overview } from './overview';
import type { InboxReport, PoolReport, TimerPage } from './queues';
import type { Findings, HashCursor } from './search';
import type { HistoryPlace, KeyPage, SearchStep, WritePage } from './state';

export type * from './actors';
export type * from './chain';
export type * from './journal';
export type * from './overview';
export type * from './queues';
export type * from './search';
export type * from './state';

type OfChain<More = unknown> = { readonly chain: string } & More;

export interface EventQuery extends EventFilter {
  /** The events just below this offset; without it and `from`, the newest. */
  readonly before?: number;
  /** Going back, stop at this offset. */
  readonly floor?: number;
  /** The events from this offset on. */
  readonly from?: number;
}

/** Each question by its name under `/inspector/api/`, with its query and its answer. */
export interface Questions {
  /** Null until the page has the token that it needs. */
  overview(query: object): Overview | null;
  actor(query: { readonly address: string }): ActorDetail;

  events(query: EventQuery): EventPage;
  moment(query: { readonly offset: number; readonly whole?: boolean }): Moment;
  /** The newest files that end below an offset. */
  archive(query: OfChain<{ readonly below?: number }>): { files: ArchiveFile[]; next: number | null };

  /** Lists the blocks and batches below these numbers, or else the newest. */
  chain(query: OfChain<{ readonly blocks?: number; readonly batches?: number }>): ChainDetail;
  /** By index, or by id. An id that the chain lacks is looked for on the others. */
  journey(query: OfChain<{ readonly tx: string }>): Journey | null;
  /** Packed, in base64. */
  ids(query: OfChain<{ readonly start: number; readonly end: number }>): { ids: string };
  roots(query: OfChain<{ readonly below?: number }>): RootPage;
  witnesses(query: OfChain): Witnessing;

  keys(
    query: OfChain<{ readonly prefix?: string; readonly from?: string; readonly flat?: boolean }>,
  ): KeyPage;
  value(query: OfChain<{ readonly key: string }>): StateValue;
  /** Null if the chain runs no app here. */
  queries(query: OfChain): { names: readonly string[] | null };
  /** The writes of a key before a place, or before the end of the chain. `whole` passes over none in that place's block. */
  history(
    query: OfChain<{ readonly key: string; readonly whole?: boolean } & Partial<HistoryPlace>>,
  ): SearchStep;
  /** What a transaction wrote. */
  writes(query: OfChain<{ readonly tx: number; readonly from?: number }>): WritePage | Missing;
  /** The last write before a place of some keys that a transaction wrote. They are given by position, with commas between. */
  before(query: OfChain<{ readonly tx: number; readonly positions: string } & HistoryPlace>): SearchStep;

  /** Null unless a mempool runs here. With an id, `held` has only that transaction. */
  mempool(query: OfChain<{ readonly id?: string; readonly from?: number }>): PoolReport | null;
  timers(query: OfChain<{ readonly from?: string }>): TimerPage;
  inbox(query: OfChain): InboxReport;

  /** The chain is the one to look at first. */
  find(query: { readonly chain?: string; readonly text: string } & Partial<HashCursor>): Findings;
}

export type QuestionName = keyof Questions;
export type QueryTo<Name extends QuestionName> = Parameters<Questions[Name]>[0];
export type AnswerTo<Name extends QuestionName> = ReturnType<Questions[Name]>;

/** Of the lists that the page steps through by position. */
export const PAGE_SIZES = { writes: 25, held: 50 } as const;
