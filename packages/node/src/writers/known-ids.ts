import { ID_WORDS, readIds, sequencer, wordsOf, type IdFilter, type IngestPorts } from '@pawl/actors';
import type { Core } from '../core';

const FILL_STEP_IDS = 20_000;
/** With fewer bits than this for each id, the filter would let too many through to be worth filling. */
const MIN_BITS_PER_ID = 4;

/** Look-ups of a chain's ids, behind one filter of fixed size that is bypassed until it holds them all. */
export function knownIds(
  { log, ids }: Core,
  chain: string,
  filter: IdFilter,
  signal: AbortSignal,
): Pick<IngestPorts, 'suspectsAmong' | 'lookUp'> {
  const { size } = log.durable.of(sequencer, chain);
  let complete = size === 0;

  async function fill(): Promise<void> {
    for (let start = 0; start < size; start += FILL_STEP_IDS) {
      if (signal.aborted) return;
      const end = Math.min(start + FILL_STEP_IDS, size);
      filter.addAll(wordsOf(await log.read((view) => readIds(view, chain, start, end))));
    }
    complete = true;
  }

  // If this fails the filter stays bypassed, which is only slower; damage stops the node by itself.
  if (size * MIN_BITS_PER_ID <= filter.words.byteLength * 8) fill().catch(() => undefined);
  return {
    suspectsAmong(words) {
      const held = filter.addAll(words);
      return complete ? held : Array.from({ length: words.length / ID_WORDS }, (_, position) => position);
    },
    lookUp: (packed) => ids.of(chain).find(packed),
  };
}
