/** A witness's events belong to no chain, so they have a stream of their own. No chain can have this name. */
export const WITNESS_STREAM = '_witness';

/** The names of the chains among a journal's streams. */
export function chainsAmong(streams: ReadonlyMap<string, unknown>): string[] {
  return [...streams.keys()].filter((name) => name !== WITNESS_STREAM);
}
