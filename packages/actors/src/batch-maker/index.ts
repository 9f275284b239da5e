export type { BatchMakerEvent, BatchSigned } from './events';
export { batchMakerMachine, type BatchMakerMessage } from './machine';
export { batchMaker, type BatchMakerState } from './model';
export { locateBatch, readBatches, tileReader } from './projection';
