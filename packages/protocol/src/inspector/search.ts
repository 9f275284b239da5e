/** Something that a text in the search box names. */
export type Hit =
  | { readonly kind: 'transaction' | 'block' | 'batch'; readonly chain: string; readonly number: number }
  | { readonly kind: 'key' | 'prefix' | 'held'; readonly chain: string; readonly text: string }
  | { readonly kind: 'event'; readonly number: number }
  | { readonly kind: 'chain' | 'actor'; readonly text: string };

/** No table has blocks and batches by hash, so a hash is looked for a step at a time. */
export interface HashCursor {
  /** How many of the chains' lists of blocks and batches are done. */
  readonly list: number;
  /** In the next list, the headers from this number on are done too. */
  readonly below?: number;
}

export interface Findings {
  readonly hits: readonly Hit[];
  /** Null once there is nowhere left to look. */
  readonly next: HashCursor | null;
}
