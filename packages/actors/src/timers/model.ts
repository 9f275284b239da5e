import { withoutEvents } from '../without-events';

/** The timers themselves are in the app's state, which the block-producer records. */
export const timers = withoutEvents('timers');
