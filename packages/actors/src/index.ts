// The list of actors, and what a node needs in order to run them.
export type * from './api';
export { openCore, type Core } from './core';
export * from './definition';
export * from './derived';
export { ACTORS } from './list';
export { chainInfo } from './queries/info';
export { clearOfBatches, progressOf, readTxStates, type Progress } from './queries/progress';
export { requireCount } from './queries/arguments';
export { readSourceLog } from './queries/source-logs';

// For adapters, which implement an actor's ports, and for tools that read its events.
export * from './batch-maker';
export * from './block-producer';
export * from './chain-monitor';
export * from './head-tracker';
export * from './ingest';
export * from './pruner';
export * from './sequencer';
export * from './settler';

export { growTree } from './batch-maker/audit';
export { appStorage } from './block-producer/app-storage';
export { lastSealed } from './block-producer/queries';
export { NotPolled } from './head-tracker/old-blocks';
export { headsOf } from './head-tracker/queries';
export {
  SAFETIES,
  supervisorOf,
  type Safety,
  type Supervisor,
  type Verdict,
} from './head-tracker/supervisor';
export { TX_OVERHEAD_BYTES } from './ingest/actor';
export { identityOf, originOf, type Identity } from './sequencer/identity';
