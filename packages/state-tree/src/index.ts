export { WRITE_OVERHEAD_BYTES, type Batch } from './batch';
export { CachedTree, type TreeVersion } from './cached-tree';
export { checkTree } from './check';
export { TREE_LIMITS, type TreeLimits } from './limits';
export { provePath } from './prove';
export { SliceReader } from './slice';
export { SortedLeaves } from './sorted-leaves';
export { damagedTree, readManifest, rowsOfTree, type Manifest } from './stored';
export { updateTree, type Feed, type PageStore } from './update';
