// The list of actors, and what a node needs in order to run them.
export type * from './api';
export { hasSeveralChains, openCore, type Core } from './core';
export * from './definition';
export * from './derived';
export { ACTORS } from './list';

// Reads that span several actors.
export { requireCount } from './queries/arguments';
export { chainInfo } from './queries/info';
export { objectStoreStatus } from './uploader/status';
export { clearOfBatches, progressOf, readTxStates, type Progress } from './queries/progress';

// Ports, for the adapters that implement them.
export * from './block-producer/app-port';
export { appStorage, recentState, withFixedState } from './block-producer/app-storage';
export * from './block-producer/results';
export * from './chain-monitor/evm-reader';
export { Throttle } from './chain-monitor/throttle';
export { TX_OVERHEAD_BYTES } from './ingest/actor';
export { identityOf, originOf, type Identity } from './sequencer/identity';
export type * from './mirror/ports';
export type { SettlementChain, SettlementReceipt } from './settler/ports';
export { goingPrice } from './settler/price';
export { TREE_LIMITS } from '@pawl/state-tree';
export { runTreesInPlace, type TreeJob, type TreeRunner } from './state-tree/job';

// Asking witnesses.
export { gathererActor } from './gatherer/actor';
export type { CallWitness } from './gatherer/call';
export { LOG_NAMES, witnessedEvent, type CheckpointWitnessed, type LogName } from './gatherer/events';
export { LOG_TITLES, signedHead, STORED_LOGS } from './gatherer/logs';
export { gatherer } from './gatherer/model';
export { probeWitness, type Seen } from './gatherer/probe';
export { witnessedHead } from './gatherer/witnessed';

// Being a witness.
export { witnessActor } from './witness/actor';
export { refused, tryLater, type WitnessAnswer } from './witness/answer';
export type { Gate } from './witness/gate';
export { cosignedHead, witness } from './witness/model';
export * from './witness/stream';

// The rules of the mempool and of system transactions, for the code that runs an app.
export * from './inbox/cursors';
export * from './mempool/order';
export * from './system/activation';
export * from './system/claims';
export * from './system/reserved';
export * from './timers/keys';
export * from './timers/queue-writes';

// The rules for running another node's transactions again.
export { writesText, type ClaimedResult } from './rerun/claim';
export { LogAnswers } from './rerun/log-answers';
export type { Finding } from './rerun/finding';
export { Rerun } from './rerun/rerun';

// Events, states and tables, for the tools that read a journal.
export { growTree } from './batch-maker/audit';
export type * from './batch-maker/events';
export { batchMaker } from './batch-maker/model';
export { signedBatches } from './batch-maker/projection';
export type { BlockLogEvent, BlocksLogged } from './block-log/events';
export { blockLog, enteredTo, loggedTo, type BlockRoot } from './block-log/model';
export { newestRootIn, scanRoots } from './block-log/projection';
export * from './block-producer/app-state';
export type * from './block-producer/events';
export { writesOnOpening } from './block-producer/events';
export { readOpening, resultFinder, type StoredChain } from './block-producer/contents';
export { blockProducer } from './block-producer/model';
export { receiptsIn, type ReceiptRun } from './block-producer/receipt-runs';
export { locateResults, locateWritesBefore, scanConsumed, signedBlocks } from './block-producer/projection';
export type { EvmBlock, EvmLog, HeadsMoved } from './head-tracker/events';
export * from './head-tracker/executing-message';
export { trackedIn } from './head-tracker/model';
export { NotPolled } from './head-tracker/old-blocks';
export { scanExecuting } from './head-tracker/projection';
export { lastSealed } from './block-producer/queries';
export { headsOf } from './head-tracker/queries';
export * from './head-tracker/supervisor';
export type * from './header-tables';
export { inboxSources } from './inbox/report';
export { mempoolActor, type MempoolHandle } from './mempool/actor';
export type { HeldQuery } from './mempool/report';
export { mirrorActor, type MirrorHandle } from './mirror/actor';
export { mirror } from './mirror/model';
export type * from './pruner/events';
export { pruner } from './pruner/model';
export type * from './sequencer/events';
export { idSource } from './sequencer/ids';
export { sequencer } from './sequencer/model';
export { locateRuns, readIds } from './sequencer/projection';
export { settler } from './settler/model';
export type * from './uploader/events';
export { uploadIn } from './uploader/model';
