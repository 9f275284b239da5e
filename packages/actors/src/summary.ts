/** A range of transactions, as the inspector shows it. */
export function span({ start, end }: { readonly start: number; readonly end: number }): string {
  if (end - start > 1) return `txs ${start}–${end - 1}`;
  return end === start ? 'empty' : `tx ${start}`;
}
