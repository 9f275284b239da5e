export type { SequencerEvent, TxsSequenced } from './events';
export { sequencerMachine, type SequencerMessage } from './machine';
export { sequencer, type SequencerState } from './model';
export { locateRuns, readIds, type RunLocation } from './projection';
export { SequencedRun, type SequencedTxs } from './sequenced-run';
export { idSource } from './ids';
