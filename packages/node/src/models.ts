import { batchMaker, blockProducer, headTracker, ingest, pruner, sequencer, settler } from '@pawl/actors';
import type { Model } from '@pawl/runtime';

/** Every kind of actor whose events a journal may hold. */
export const MODELS: readonly Model[] = [
  ingest,
  sequencer,
  batchMaker,
  blockProducer,
  settler,
  headTracker,
  pruner,
];
