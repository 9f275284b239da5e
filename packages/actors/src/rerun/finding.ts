import type { StoredResult } from '../block-producer/results';

/** Why a receipt stands although the app did not give it here. */
export type Excuse = 'timeout' | 'limit' | 'accept';

export interface Agreed {
  readonly kind: 'agreed';
  /** For the first claim, and perhaps more. */
  readonly bytes: Uint8Array;
  readonly results: readonly StoredResult[];
  readonly excuse: Excuse | null;
}

export type Finding =
  | Agreed
  /** `own` is null if the transaction does not fit the gas that its block had left. */
  | { readonly kind: 'differs'; readonly own: StoredResult | null }
  /** Nothing can be said yet. Asking again may help. */
  | { readonly kind: 'undecided'; readonly why: string };
