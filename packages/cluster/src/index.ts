export { removeMemberFile, readMemberFile } from './adapters/member-file';
export { joinCluster, type JoinOptions } from './adapters/join';
