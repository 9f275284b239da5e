export type { EvmBlock, EvmLog, HeadTrackerEvent, Position } from './events';
export { claimOf, CROSS_L2_INBOX, EXECUTING_MESSAGE_TOPIC, payloadOf, type Claim } from './executing-message';
export { headTrackerMachine, type HeadTrackerMessage, type HeadTrackerPorts } from './machine';
export { headTracker, trackedIn, type HeadTrackerState, type TrackedChain } from './model';
export { readEvmHeader, readEvmLog, scanEvmLogs, scanExecuting, type StoredHeader } from './projection';
export { checkClaim } from './validity';
export type { Addition, Revision } from './observations';
