export type { SegmentArchived } from './events';
export { prunerMachine, type PrunerPorts } from './machine';
export { pruner, type PrunerState } from './model';
export type { StoredEvent } from './plan';
