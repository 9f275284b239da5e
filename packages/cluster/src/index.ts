export { joinCluster, type JoinOptions } from './adapters/join';
export { readMemberFile, removeMemberFile } from './adapters/member-file';
export { memberMachine } from './member/machine';

// For another set of adapters, as the simulator has.
export { NoSpaceError, StoreError, TransientError } from './errors';
export { Member } from './member/member';
export type { Directory, MemberFile, Peer } from './member/ports';
export { decodePage } from './log/commit';
export { SharedLog } from './log/shared-log';
export * from './log/store';
