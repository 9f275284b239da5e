/** A round that takes longer than this no longer holds the block log back. */
export const PATIENCE_MS = 30_000;
/** However long `everyMs` is, a rest ends once the last block's entry has waited this long for its root. */
export const MAX_WAIT_MS = 3000;
export const RETRY_MS = 5000;

/** The tree is saved once it has been idle for `LULL_MS`, and under load this often. A restart repeats the rounds since. */
export const SAVE_EVERY_MS = 20_000;
export const LULL_MS = 1000;

/** A root is replaced after two rounds and the rest between them. A rest for load is cut so that those fit in this time. */
const MAX_ROOT_AGE_MS = 3800;

/**
 * The pause after a round. A round that takes more blocks costs less for each, so under a heavy load the tree rests as
 * long as it worked even if `everyMs` has passed, and leaves that time to execution.
 */
export function restAfter(roundMs: number, everyMs: number): number {
  return Math.max(0, everyMs - roundMs, Math.min(roundMs, MAX_ROOT_AGE_MS - 2 * roundMs));
}
