export { explainSegment } from './archive-errors';
export type { Chain } from './chain';
export { emptiedError, reloadableChanges } from './config/changes';
export { checkApps, checkKeyFiles, checkVariables } from './config/check';
export { loadConfig, parseConfig, requireEnv, withApp } from './config/load';
export { nameInKey } from './config/mirror';
export { ignorePolicy, type ReadPolicy } from './config/policy';
export type { ClusterConfig, ConfigInput, FollowConfig } from './config/schema';
export { isBareUrl, isHttpUrl } from './config/values';
export type { ChainConfig, Config, SettlementConfig } from './config/types';
export { refuseSeenFork, type ForkCheck } from './fork-check';
export { createLogger } from './logger';
export type { Membership } from './membership';
export { evidenceFiles } from './mirror/evidence-files';
export { Node, type Lifecycle, type NodeParts } from './node';
export type { ReloadOptions } from './reload/prepare';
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
export { openS3 } from '@pawl/s3';
export { AppError, distFile } from '@pawl/app-host';
export type { Logger, LogLevel } from '@pawl/runtime';
