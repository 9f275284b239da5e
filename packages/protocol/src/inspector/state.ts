import type { Json } from '../json';
import type { Missing } from './journal';

/** A row of the list of keys. A folder stands for all the keys that begin with it, and a large value is left out. */
export type KeyRow =
  | { readonly folder: string; readonly isReserved: boolean }
  | { readonly key: string; readonly bytes: number; readonly value?: Json };

export interface KeyPage {
  readonly rows: readonly KeyRow[];
  /** The `from` of the next page. Null on the last. */
  readonly next: string | null;
}

/** A place in a chain's history: in this block, just before the transaction with this index. */
export interface HistoryPlace {
  readonly block: number;
  readonly index: number;
}

/** A key was given a value. Null deleted it. */
export interface PastWrite {
  readonly key: string;
  readonly value: Json;
  readonly block: number;
  /** The block's. */
  readonly time: number;
  /** A transaction's index. `setup` is `genesis` or `migrate`, and `copy` a block that a mirror has not run. */
  readonly by: number | 'setup' | 'copy';
  /** The block may hold earlier writes of the key, which the search has passed over. */
  readonly skipsEarlier?: true;
}

/** One step of a search back through a chain's history. */
export interface SearchStep {
  /** Newest first. */
  readonly found: readonly PastWrite[];
  /** Where the search has come to. Null once it has read block 0. */
  readonly next: HistoryPlace | null;
  /** It cannot go on. */
  readonly gap: Missing | null;
  /** It has fetched events from the object store. */
  readonly isRemote: boolean;
}

export interface WritePage {
  readonly total: number;
  /** In the order in which they are stored. */
  readonly writes: readonly { readonly key: string; readonly value: Json }[];
}
