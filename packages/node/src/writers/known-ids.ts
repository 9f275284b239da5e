import { readIds, readIndexes, sequencer, type IdFilter, type IngestPorts } from '@pawl/actors';
import { hashCount } from '@pawl/protocol';
import type { Core } from '../core';

const FILL_STEP_IDS = 20_000;

/** Look-ups of a chain's ids, behind a filter that is bypassed until every stored id has been added to it. */
export function knownIds(
  { log, logger }: Core,
  chain: string,
  filter: IdFilter,
  signal: AbortSignal,
): Pick<IngestPorts, 'mayBeKnown' | 'lookUp'> {
  const { size } = log.durable.of(sequencer, chain);
  let complete = size === 0;

  async function fill(): Promise<void> {
    for (let start = 0; start < size; start += FILL_STEP_IDS) {
      if (signal.aborted) return;
      const ids = await log.read((view) =>
        readIds(view, chain, start, Math.min(start + FILL_STEP_IDS, size)),
      );
      for (let i = 0, count = hashCount(ids); i < count; i++) filter.testAndAdd(ids, i);
    }
    complete = true;
  }

  if (size <= filter.capacity) {
    fill().catch((error: Error) => {
      if (!signal.aborted)
        logger.warn('Every id will be looked up in storage', { chain, error: error.message });
    });
  }
  return {
    mayBeKnown: (ids, position) => filter.testAndAdd(ids, position) || !complete,
    lookUp: (ids) => log.read((view) => readIndexes(view, chain, ids)),
  };
}
