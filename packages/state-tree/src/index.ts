export { WRITE_OVERHEAD_BYTES, type Batch } from './batch';
export { checkTree } from './check';
export { provePath } from './prove';
export { SliceReader } from './slice';
export { SortedLeaves } from './sorted-leaves';
export * from './stored';
export { TREE_LIMITS, updateTree, type Feed, type PageStore, type TreeLimits } from './update';
