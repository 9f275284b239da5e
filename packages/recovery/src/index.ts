export { backupOf } from './backup';
export { checkDirectory, checkStorage, type ChainSummary, type CheckReport } from './check';
export { readEvents, readStates } from './history';
export type { LostTail, LostTxs } from './loss';
export type { OnProgress } from './problem';
export { clearReadOnly, readOnlyReason } from './read-only-marker';
export { rebuildDirectory } from './rebuild';
export { reexecute, type Difference, type ReexecuteReport } from './reexecute';
export { repairDirectory, type RepairReport } from './repair';
export { restoreBackup, type RestoreReport } from './restore';
export { openStoppedNode } from './stopped-node';

export { syncDirectory, verifyBackup } from '@pawl/journal';
export type { ObjectStore } from '@pawl/journal';
export type { JournalEvent } from '@pawl/runtime';
