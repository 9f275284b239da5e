export { requireCount } from './arguments';
export { chainInfo } from './info';
export { clearOfBatches, progressOf, readTxStates, type Progress } from './progress';
export { readSourceLog } from './source-logs';
