export { startNode } from './start-node';
export type { HttpOptions, RunningNode, StartNodeOptions } from './start-node';

export { defineApp, type App, type AppContext, type AppTx } from '@pawl/app-host';
export type { ConfigInput, Logger, NodeChain } from '@pawl/node';

export { ConfigError, PawlError } from '@pawl/protocol';
export type {
  Batch,
  Block,
  ErrorCode,
  Heads,
  Json,
  NodeStatus,
  Receipt,
  SubmitResult,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
