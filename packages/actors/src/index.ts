export type * from './api';
export { openCore, type Core } from './core';
export * from './queries';

export * from './batch-maker';
export * from './block-producer';
export * from './chain-monitor';
export * from './head-tracker';
export * from './ingest';
export * from './pruner';
export * from './sequencer';
export * from './settler';

export * from './batch-maker/queries';
export * from './block-producer/queries';
export * from './block-producer/read-ahead';
export * from './head-tracker/old-blocks';
export * from './head-tracker/queries';
export * as supervisor from './head-tracker/supervisor';
export * from './sequencer/queries';
export * from './settler/sealed-blocks';
