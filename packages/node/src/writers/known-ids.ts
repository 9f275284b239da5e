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
): Pick<IngestPorts, 'mayBeKnown' | 'lookUp'> {
  const { size } = log.durable.of(sequencer, chain);
  let complete = size === 0;

  async function fill(): Promise<void> {
    for (let start = 0; start < size; start += FILL_STEP_IDS) {
      if (signal.aborted) return;
      const end = Math.min(start + FILL_STEP_IDS, size);
      const words = wordsOf(await log.read((view) => readIds(view, chain, start, end)));
      for (let at = 0; at < words.length; at += ID_WORDS) filter.add(words, at);
    }
    complete = true;
  }

  // If this fails the filter stays bypassed, which is only slower; damage stops the node by itself.
  if (size * MIN_BITS_PER_ID <= filter.words.byteLength * 8) fill().catch(() => undefined);
  return {
    mayBeKnown(words, at) {
      const held = filter.mayHold(words, at);
      filter.add(words, at);
      return held || !complete;
    },
    lookUp: (packed) => ids.of(chain).find(packed),
  };
}
