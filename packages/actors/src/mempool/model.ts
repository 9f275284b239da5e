import { withoutEvents } from '../without-events';

/** Nothing in the pool has been acknowledged, so nothing has to be durable. */
export const mempool = withoutEvents('mempool');
