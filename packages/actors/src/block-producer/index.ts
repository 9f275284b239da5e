export * from './app-port';
export { projectState, readStatePage, readStateValue, type StateRange, type StoredPage } from './app-state';
export { readContents, receiptFinder, type StoredChain, type StoredContents } from './contents';
export type { AppIdentity, BlockOpened, BlockProducerEvent, BlockSealed, TxsExecuted } from './events';
export { blockProducerMachine, type BlockProducerMessage, type BlockProducerPorts } from './machine';
export { blockProducer, executedTo, type BlockProducerState } from './model';
export { locateBlock, readBlocks, readLog, readSealedBlock, scanConsumed, scanLogs } from './projection';
export * from './results';
export { diffJson } from './parts';
