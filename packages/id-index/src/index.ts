export { checkIdIndex } from './check';
export { IdIndexes, type IdIndexSettings } from './id-indexes';
export type { IdSource } from './source';

// For the ids that are not yet durable, which the sequencer keeps.
export { ID_WORDS, IdTable, wordsOf, type Salt } from './id-table';
