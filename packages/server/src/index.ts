export { startNode } from './start-node';
export type { HttpOptions, RunningNode, StartNodeOptions } from './start-node';
