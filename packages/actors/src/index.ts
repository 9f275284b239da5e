export * from './batch-maker';
export * from './block-producer';
export * from './chain-monitor';
export * from './head-tracker';
export * from './ingest';
export { lacking } from './lacking';
export * from './pruner';
export * from './sequencer';
export * from './settler';
