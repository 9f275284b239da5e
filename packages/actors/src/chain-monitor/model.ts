import { withoutEvents } from '../without-events';

/** It only reports: the head-tracker records what it sees. */
export const chainMonitor = withoutEvents('chain-monitor');
