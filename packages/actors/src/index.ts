export * from './batch-maker';
export * from './block-producer';
export * from './ingest';
export * from './sequencer';
export * from './settler';
