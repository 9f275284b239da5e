export type { Chain } from './chain';
export { historyPage } from './cluster/history-page';
export type { Membership } from './cluster/membership';
export { loadConfig, parseConfig, requireEnv } from './config/load';
export type { ClusterConfig, ConfigInput, FollowConfig } from './config/schema';
export type * from './config/types';
export { ConfigError } from '@pawl/protocol';
export { distFile } from '@pawl/app-host';
export * from './inspection';
export { createLogger } from './logger';
export { Node, type NodeParts } from './node';
export { openNode, type CommitTiming, type OpenNode, type OpenNodeOptions } from './open-node';
export * from './recovery';
export { VERSION } from './version';
export { chainIdentity, openEvmSettings, type Adapters } from './ports';

export { CommitError, DamageError, DirectoryError } from '@pawl/journal';
export { NotPolled, SAFETIES, TX_OVERHEAD_BYTES } from '@pawl/actors';
export type {
  BlockOptions,
  NodeChain,
  Progress,
  Safety,
  Submitted,
  Verdict,
  WaitOptions,
} from '@pawl/actors';
export type { Inspect, Logger, LogLevel } from '@pawl/runtime';
