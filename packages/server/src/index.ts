export { inspectorLink } from './inspector/link';
export { inspectDirectory } from './inspector/stopped';
export { startNode } from './start-node';
export type { HttpOptions, RunningNode, StartNodeOptions } from './start-node';
