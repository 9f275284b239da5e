export type { StateWrite } from './changes';
export { checkTree } from './check';
export { provePath } from './prove';
export { SortedLeaves } from './sorted-leaves';
export * from './stored';
export { bytesOfWrite, TREE_LIMITS, updateTree, type PageStore, type TreeLimits } from './update';
