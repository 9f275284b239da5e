export type { IngestEvent } from './events';
export { ingestMachine, type IngestMessage, type IngestPorts } from './machine';
export { ingest, type IngestState } from './model';
