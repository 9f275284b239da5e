export { clearMemberMark, readMemberMark } from './member-mark';
export { joinCluster, type JoinOptions } from './join';
