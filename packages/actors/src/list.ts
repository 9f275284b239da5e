import { batchMakerActor } from './batch-maker/actor';
import { blockLogActor } from './block-log/actor';
import { blockProducerActor } from './block-producer/actor';
import { chainMonitorActor } from './chain-monitor/actor';
import { gathererActor } from './gatherer/actor';
import { headTrackerActor } from './head-tracker/actor';
import { inboxActor } from './inbox/actor';
import { ingestActor } from './ingest/actor';
import { mempoolActor } from './mempool/actor';
import { mirrorActor } from './mirror/actor';
import { prunerActor } from './pruner/actor';
import { sequencerActor } from './sequencer/actor';
import { settlerActor } from './settler/actor';
import { stateTreeActor } from './state-tree/actor';
import { timersActor } from './timers/actor';
import { uploaderActor } from './uploader/actor';
import { witnessActor } from './witness/actor';

/** Every kind of actor, in the order in which a transaction meets them. */
export const ACTORS = [
  mirrorActor,
  ingestActor,
  mempoolActor,
  sequencerActor,
  batchMakerActor,
  blockProducerActor,
  timersActor,
  inboxActor,
  stateTreeActor,
  blockLogActor,
  gathererActor,
  settlerActor,
  chainMonitorActor,
  headTrackerActor,
  witnessActor,
  prunerActor,
  uploaderActor,
] as const;
