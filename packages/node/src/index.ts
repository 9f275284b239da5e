export type { Chain } from './chain';
export { loadConfig, parseConfig, requireEnv } from './config/load';
export { ignorePolicy, type ReadPolicy } from './config/policy';
export { isHttpUrl, type ClusterConfig, type ConfigInput, type FollowConfig } from './config/schema';
export type { ChainConfig, Config, SettlementConfig } from './config/types';
export { refuseSeenFork, type ForkCheck } from './fork-check';
export { createLogger } from './logger';
export type { Membership } from './membership';
export { Node, type Lifecycle, type NodeParts } from './node';
export { openOnDisk, type Commits, type CommitTiming, type DiskOptions, type Replication } from './on-disk';
export { chainIdentity, openEvmSettings, type Adapters } from './ports';
export { KEY_FILE, loadAdminToken, loadSigner, loadWitnessSigner } from './secrets';
export { readVerifierKeys } from './verifier-keys';
export { VERSION } from './version';

// What the server and the root package need of the packages below.
export {
  chainsAmong,
  NotPolled,
  receiptsIn,
  SAFETIES,
  TX_OVERHEAD_BYTES,
  WITNESS_STREAM,
} from '@pawl/actors';
export type {
  BlockOptions,
  CallWitness,
  NodeChain,
  Progress,
  ReceiptRun,
  Safety,
  Submitted,
  Verdict,
  WaitOptions,
  WitnessAnswer,
} from '@pawl/actors';
export { distFile } from '@pawl/app-host';
export type { Logger, LogLevel } from '@pawl/runtime';
