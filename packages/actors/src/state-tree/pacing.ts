/** A round that takes longer than this no longer holds the block log back. */
export const PATIENCE_MS = 30_000;
export const RETRY_MS = 5000;

/** Without this limit, a tree that falls behind would rest longer, and so fall further behind. */
const MAX_EXTRA_REST_MS = 1500;

/**
 * The pause after a round. Under a heavy load a round rewrites most pages however many blocks it takes, so the tree
 * rests as long as it worked, and leaves that time to execution.
 */
export function restAfter(roundMs: number, everyMs: number): number {
  return Math.max(everyMs - roundMs, Math.min(roundMs, MAX_EXTRA_REST_MS));
}
