import type { Receipt } from '@pawl/protocol';
import type { Params } from '../routing/views';

export const PAGE_TXS = 25;

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** One page of a block's or batch's transactions. Each other page is given by its first index. */
export interface TxListing {
  readonly indexes: readonly number[];
  /** How many pass the filter, and how many of those come before this page. */
  readonly total: number;
  readonly skipped: number;
  readonly pages: Readonly<Record<'First' | 'Earlier' | 'Later' | 'Last', number | undefined>>;
}

export const revertedIn = (receipts: readonly Receipt[]): number[] =>
  receipts.flatMap(({ outcome, index }) => (outcome === 'reverted' ? [index] : []));

/** The page that begins at `from`, of all the transactions or of those in `only`. */
export function listingOf(
  { start, end }: Range,
  { from = start }: Params<'chains'>,
  only?: readonly number[],
): TxListing {
  const total = only?.length ?? end - start;
  const at = (position: number): number => only?.[position] ?? start + position;
  const skipped = only
    ? only.filter((index) => index < from).length
    : Math.min(Math.max(0, from - start), total);
  const [hasEarlier, hasLater] = [skipped > 0, skipped + PAGE_TXS < total];
  return {
    indexes: Array.from({ length: Math.min(PAGE_TXS, total - skipped) }, (_, i) => at(skipped + i)),
    total,
    skipped,
    pages: {
      First: hasEarlier ? at(0) : undefined,
      Earlier: hasEarlier ? at(Math.max(0, skipped - PAGE_TXS)) : undefined,
      Later: hasLater ? at(skipped + PAGE_TXS) : undefined,
      Last: hasLater ? at(total - PAGE_TXS) : undefined,
    },
  };
}
