import type { Journal } from '@pawl/journal';
import type { IdFilter } from './id-filter';
import { ID_WORDS, wordsOf } from './id-table';
import type { IdSource } from './source';

const FILL_STEP_IDS = 20_000;
/** With fewer bits than this for each id, the filter would let too many through to be worth filling. */
const MIN_BITS_PER_ID = 4;

/** Gives the positions of the packed ids that may be known. It must be shown every id that may be sequenced. */
export type FindSuspects = (ids: Uint8Array) => readonly number[];

/** Adds a chain to a filter. The filter is bypassed until it holds all of the chain's ids. */
export function filterChain(
  journal: Journal,
  source: IdSource,
  chain: string,
  filter: IdFilter,
  signal: AbortSignal,
): FindSuspects {
  const size = source.size(chain);
  let complete = size === 0;

  async function fill(): Promise<void> {
    for (let start = 0; start < size; start += FILL_STEP_IDS) {
      if (signal.aborted) return;
      const end = Math.min(start + FILL_STEP_IDS, size);
      filter.addAll(wordsOf(await journal.read((view) => source.read(view, chain, start, end))));
    }
    complete = true;
  }

  // If this fails the filter stays bypassed, which is only slower; damage stops the node by itself.
  if (size * MIN_BITS_PER_ID <= filter.words.byteLength * 8) fill().catch(() => undefined);
  return (ids) => {
    const words = wordsOf(ids);
    const held = filter.addAll(words);
    return complete ? held : Array.from({ length: words.length / ID_WORDS }, (_, position) => position);
  };
}
