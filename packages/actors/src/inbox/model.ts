import { withoutEvents } from '../without-events';

/** Its cursors are in the app's state, which the block-producer records. */
export const inbox = withoutEvents('inbox');
