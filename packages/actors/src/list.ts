import { batchMakerActor } from './batch-maker/actor';
import { blockProducerActor } from './block-producer/actor';
import { chainMonitorActor } from './chain-monitor/actor';
import { headTrackerActor } from './head-tracker/actor';
import { ingestActor } from './ingest/actor';
import { prunerActor } from './pruner/actor';
import { sequencerActor } from './sequencer/actor';
import { settlerActor } from './settler/actor';

/** Every kind of actor, in the order in which a transaction meets them. */
export const ACTORS = [
  ingestActor,
  sequencerActor,
  batchMakerActor,
  blockProducerActor,
  settlerActor,
  chainMonitorActor,
  headTrackerActor,
  prunerActor,
] as const;
