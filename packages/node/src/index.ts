export * from './app';
export type * from './api';
export type { Chain } from './chain';
export { loadConfig, parseConfig, requireEnv } from './config/load';
export * from './config/types';
export type { Core } from './core';
export { distFile } from './dist-file';
export { createLogger } from './logger';
export { MODELS } from './models';
export { Node, type NodeParts } from './node';
export { openNode, type CommitTiming, type OpenNode, type OpenNodeOptions } from './open-node';
export type { Progress } from './queries/progress';
export * as supervisor from './queries/supervisor';
export { VERSION } from './version';
export type { WriterPorts } from './writers/context';
export { TX_OVERHEAD_BYTES } from './writers/ordering';

export { CommitError, DamageError, DirectoryError } from '@pawl/journal';
export type { Inspect } from '@pawl/runtime';
