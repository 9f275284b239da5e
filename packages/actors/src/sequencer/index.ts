export type { SequencerEvent, TxsSequenced } from './events';
export { ID_WORDS, IdTable, sameId, scatter, wordsOf, type Salt } from './id-table';
export { sequencerMachine, type SequencerMessage } from './machine';
export { sequencer, type SequencerState } from './model';
export type { Run, Screened } from './place';
export { locateRuns, readIds, type RunLocation } from './projection';
export { SequencedRun, type SequencedTxs } from './sequenced-run';
