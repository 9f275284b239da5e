import type { HistoryPlace, PastWrite, SearchStep, WritePage } from '@pawl/protocol';
import { ask } from '../node/requests';
import { useSearch, type Search } from '../node/use-search';

export interface EarlierWrites extends Pick<SearchStep, 'next' | 'gap'> {
  /** By key. */
  readonly writes: ReadonlyMap<string, PastWrite>;
}

/** Searches back from a transaction for the last write of each key on one page of its writes, which begins at `from`. */
export function useEarlierWrites(
  chain: string,
  place: HistoryPlace,
  from: number,
  page: WritePage | undefined,
): Search<EarlierWrites> {
  const keys = page?.writes.map(({ key }) => key) ?? [];
  return useSearch<EarlierWrites>(keys.length > 0 ? `${place.index} ${from}` : null, async (sofar) => {
    const positions = keys.flatMap((key, i) => (sofar?.writes.has(key) ? [] : [from + i])).join();
    const { found, next, gap, isRemote } = await ask('before', {
      chain,
      tx: place.index,
      positions,
      ...(sofar?.next ?? place),
    });
    const writes = new Map([...(sofar?.writes ?? []), ...found.map((write) => [write.key, write] as const)]);
    const hasAll = keys.every((key) => writes.has(key));
    return {
      found: { writes, next, gap: hasAll ? null : gap },
      isDone: hasAll || next === null || gap !== null,
      pauses: isRemote,
    };
  });
}
