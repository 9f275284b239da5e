import type { CLUSTER_PATHS } from './cluster/faults';
import { TEAR_NAMES } from './disk/tears';
import { QUIRKS, SETTLEMENT_QUIRKS } from './evm/faults';

/** What runs should come to now and then. The report shows each, so that one that is never reached is seen. */
export const PATHS = [
  'unsynced commit lost',
  'unsynced commit kept',
  ...TEAR_NAMES.map((how) => `torn commit: ${how}` as const),
  'high-water mark fell back',
  'unsynced file torn',
  'unsynced name lost',
  'crash while stopping',
  'pending block recovered',
  'start refused',
  'node stopped by a write error',
  'node stopped by damage',
  'ingest crashed',
  'sequencer crashed',
  'batch-maker crashed',
  'block-producer crashed',
  'settler crashed',
  'head-tracker crashed',
  'duplicate answered',
  'duplicate in flight',
  'stale look-up sent back',
  'id span stored',
  'id tables merged',
  'full Merkle tile',
  'refused: paused',
  'refused: too_large',
  'refused: rejected',
  'refused: forbidden',
  'refused: overloaded',
  'refused: unavailable',
  'unshown execution repeated',
  'execution stalled',
  'app migrated',
  'receipt: app',
  'receipt: gas',
  'receipt: not_yet',
  'receipt: no_such_log',
  'sequenced log consumed',
  'followed log consumed',
  'SegmentArchived',
  'segment read',
  'read of a missing segment',
  'read of a damaged segment',
  ...QUIRKS,
  ...SETTLEMENT_QUIRKS,
  'followed chain sprints',
  'ChainRewound',
  'SourceFetched',
  'cross head fell with its source',
  'cross heads exact mid-run',
  'blocked: waiting',
  'blocked: future',
  'blocked: unfetched',
  'blocked: unknown_chain',
  'blocked: invalid',
  'blocked: conflict',
  'blocked: expired',
  'blocked: cycle',
  'safe head fell',
  'PostRepriced',
  'PostDropped',
  'PostFinalized',
] as const;

export type Path = (typeof PATHS | typeof CLUSTER_PATHS)[number];

const KNOWN = new Set<string>(PATHS);

export function isPath(name: string): name is Path {
  return KNOWN.has(name);
}
