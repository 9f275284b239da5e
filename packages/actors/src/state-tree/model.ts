import { withoutEvents } from '../without-events';

/** The tree is a cache of the blocks' diffs. Its roots are recorded by the block log. */
export const stateTree = withoutEvents('state-tree');
